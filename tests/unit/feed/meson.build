under_test = 'writer'
suites = ['date', 'decoding', 'fields', 'limits']
fixtures = files('fixture.c')
