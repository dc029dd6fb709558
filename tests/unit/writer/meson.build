under_test = 'writer'
suites = ['match', 'partition']
