sources += files('flags.c')
