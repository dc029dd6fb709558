sources += files(
  'config.c',
  'connection.c',
  'data_dir.c',
  'flags.c',
  'ingest.c',
  'root_credentials.c',
  'serve.c',
  'serve_settings.c',
  'sign_in_flags.c',
)
