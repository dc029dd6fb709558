under_test = 'auth'
suites += ['oidc_keys', 'throttle']
