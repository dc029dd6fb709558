libraries += dependency('zlib')
sources += files('local.c', 'local_roots.c', 'storage.c')
subdir('s3')
