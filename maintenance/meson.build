sources += files(
  'attempt.c',
  'audit_retention.c',
  'audit_workers.c',
  'cloud_event.c',
  'expiry.c',
  'job.c',
  'orphans.c',
  'policies.c',
  'purge.c',
  'removal.c',
  'sweep.c',
  'webhook.c',
  'workers.c',
)
subdir('check')
