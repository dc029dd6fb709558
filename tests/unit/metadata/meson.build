under_test = 'iceberg'
suites = ['create', 'schema', 'layout', 'snapshots', 'change', 'parse', 'view', 'growth']
fixtures = files('fixture.c')
