sources += files(
  'adopt.c',
  'dropped.c',
  'health.c',
  'history.c',
  'refs.c',
  'snapshots.c',
)
