subdir('feed')
