libraries += [
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('jansson', version: '>= 2.13'),
  dependency('libcrypto'),
  dependency('libcurl', version: '>= 7.80'),
  dependency('threads'),
]
sources += files(
  'clock.c',
  'digest.c',
  'dotted.c',
  'error.c',
  'http.c',
  'human.c',
  'json.c',
  'location.c',
  'log.c',
  'metrics.c',
  'name_rules.c',
  'parallel.c',
  'periodic.c',
  'random.c',
  'text.c',
)
