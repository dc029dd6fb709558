sources += files(
  'config.c',
  'connection.c',
  'data_dir.c',
  'flags.c',
  'ingest.c',
  'output.c',
  'root_credentials.c',
  'serve.c',
  'serve_settings.c',
  'session.c',
  'sign_in_flags.c',
  'table.c',
)
