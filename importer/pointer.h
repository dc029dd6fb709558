/* What an import needs to know of a table's or a view's current metadata file. */
#pragma once

#include "base/json.h"
#include "base/location.h"

typedef struct {
    char *text; /* as the catalog spells it */
    Location *file;
    char *uuid;
    GPtrArray *folders; /* of Location: its location first, then all others that it would claim */
    bool outside;       /* the file lies outside the location and the write paths */
    GArray *earlier;    /* digests of the files in its metadata log */
} Pointer;

/* `metadata` is the document at `text`. */
Pointer *pointer_new(const char *text, const json_t *metadata, GError **error);
void pointer_free(Pointer *pointer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pointer, pointer_free)

bool pointer_equal(const Pointer *a, const Pointer *b);

/* Whether `later` is known to have come from `earlier` by commits. A log may have been cut short.
 */
bool pointer_follows(const Pointer *later, const Pointer *earlier);
