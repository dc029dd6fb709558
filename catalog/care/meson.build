sources += files(
  'adopt.c',
  'census.c',
  'cures.c',
  'dropped.c',
  'findings.c',
  'health.c',
  'history.c',
  'presence.c',
  'refs.c',
  'timeline.c',
  'undrop.c',
)
