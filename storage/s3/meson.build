sources += files(
  'address.c',
  'aws_call.c',
  'element.c',
  'key_cache.c',
  'keys.c',
  'objects.c',
  'own_keys.c',
  'policy.c',
  'signer.c',
  'sigv4.c',
  'store.c',
  'sts.c',
)
