suites += ['clock', 'http', 'human', 'location', 'parallel']
