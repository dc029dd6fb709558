if get_option('tests')
  subdir('unit')
  subdir('formats')
endif
