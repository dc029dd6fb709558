suites += ['clock', 'http', 'location']
