sources += files('check.c', 'finding.c', 'pointers.c', 'storage.c')
