under_test = 'iceberg'
suites = ['avro', 'datum', 'manifests']
