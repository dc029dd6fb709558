executable('format-driver', 'format_driver.c', dependencies: layer['iceberg'])
