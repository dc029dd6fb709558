suites += ['clock', 'http', 'location', 'parallel']
