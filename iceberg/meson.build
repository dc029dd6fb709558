libraries += [dependency('zlib'), dependency('libzstd'), cc.find_library('snappy')]
sources += files('codec.c')

subdir('metadata')
subdir('manifest')
subdir('parquet')
