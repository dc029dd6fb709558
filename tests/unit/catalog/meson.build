under_test = 'catalog'
suites += 'metadata_cache'
