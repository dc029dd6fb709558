libraries += dependency('libmicrohttpd', version: '>= 0.9.73')
sources += files(
  'dispatch.c',
  'exchange.c',
  'health.c',
  'iceberg_routes.c',
  'listener.c',
  'management_routes.c',
  'oauth.c',
  'polaris_routes.c',
  'reply.c',
  'request.c',
  'route.c',
  'server.c',
  'signing.c',
  'tls.c',
  'url.c',
)
