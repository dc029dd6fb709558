sources += files('job.c', 'purge.c', 'sweep.c', 'workers.c')
