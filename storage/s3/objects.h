/* The driver for s3:// locations. storage.h states the contracts, and checks the scope first. */
#pragma once

#include "base/location.h"
#include "storage/s3/store.h"

GBytes *s3_read(const S3Store *store, const Location *file, size_t limit, GError **error);
GBytes *s3_read_range(const S3Store *store, const Location *file, uint64_t offset, size_t length,
                      GError **error);
bool s3_create(const S3Store *store, const Location *file, GBytes *content, const char *sha256,
               GError **error);
bool s3_delete(const S3Store *store, const Location *file, GError **error);

/* Deletes up to a thousand files a request. The error names the first one that S3 refused. */
bool s3_delete_all(const S3Store *store, const GPtrArray *files, GError **error);

typedef struct {
    const char *key;
    int64_t size;
    int64_t modified_ms; /* INT64_MAX if the store does not say */
} S3Object;

/* False stops the listing, which then returns false. */
typedef bool S3Visitor(const S3Object *object, void *context, GError **error);

/* Visits every object below the folder, in byte order, holding one page at a time. */
bool s3_list(const S3Store *store, const Location *folder, S3Visitor *visit, void *context,
             GError **error);
