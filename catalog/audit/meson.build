sources += files('authors.c', 'event.c', 'queue.c', 'record.c', 'search.c')
