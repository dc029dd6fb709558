sources += files(
  'backoff.c',
  'refusal.c',
  'rest.c',
  'tables.c',
)
