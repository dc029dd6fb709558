sources += files(
  'catalogs.c',
  'connection_config.c',
  'credentials.c',
  'entities.c',
  'fields.c',
  'grants.c',
  'members.c',
  'named.c',
  'reach.c',
  'rehearsal.c',
  'storage_config.c',
)
