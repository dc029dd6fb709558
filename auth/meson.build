libraries += dependency('libjwt', version: '< 3')
sources += files('privilege.c', 'scope.c', 'secret.c', 'token.c')
