/* A file as a listing shows it. */
#pragma once

#include "base/location.h"

typedef struct {
    const Location *location;
    int64_t size;
    int64_t modified_ms;
} StoredFile;

/* False, with an error, stops the listing. */
typedef bool StoredFileVisitor(const StoredFile *file, void *context, GError **error);
