if get_option('tests')
  subdir('unit')
  subdir('formats')
  subdir('routes')
  subdir('faults')
endif
if get_option('tests') or get_option('fuzz')
  subdir('fuzz')
endif
