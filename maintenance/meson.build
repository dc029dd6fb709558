sources += files(
  'attempt.c',
  'audit/cloud_event.c',
  'audit/retention.c',
  'audit/webhook.c',
  'audit/workers.c',
  'expiry.c',
  'job.c',
  'orphans.c',
  'policies.c',
  'purge.c',
  'removal.c',
  'restore.c',
  'strangers.c',
  'sweep.c',
  'workers.c',
)
subdir('check')
