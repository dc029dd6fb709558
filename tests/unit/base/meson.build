suites += 'http'
