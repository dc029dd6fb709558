under_test = 'iceberg'
suites = ['create', 'schema', 'layout', 'snapshots', 'change', 'parse', 'view', 'growth', 'mutation']
fixtures = files('fixture.c')
