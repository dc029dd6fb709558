executable('print-routes', 'print_routes.c', dependencies: layer['server'])
