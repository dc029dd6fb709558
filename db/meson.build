libraries += [dependency('libpq', version: '>= 14'), dependency('sqlite3', version: '>= 3.35')]
sources += files(
  'db.c',
  'foreign.c',
  'migrations.c',
  'postgres.c',
  'rows.c',
  'serial.c',
  'shared_reads.c',
  'sqlite.c',
)
