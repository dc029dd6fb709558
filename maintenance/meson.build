sources += files(
  'audit_retention.c',
  'audit_workers.c',
  'cloud_event.c',
  'job.c',
  'periodic.c',
  'purge.c',
  'sweep.c',
  'webhook.c',
  'workers.c',
)
subdir('check')
