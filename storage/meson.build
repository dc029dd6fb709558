sources += files('local.c', 'local_roots.c', 'storage.c')
