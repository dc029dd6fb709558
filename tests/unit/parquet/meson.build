under_test = 'iceberg'
suites = ['bounds', 'files', 'packed']
