under_test = 'iceberg'
suites += ['values']
