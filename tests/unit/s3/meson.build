under_test = 'storage'
suites = ['requests']
