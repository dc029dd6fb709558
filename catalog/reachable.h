/* Walks the files that a table's or view's state refers to. */
#pragma once

#include "iceberg/metadata/metadata.h"
#include "storage/storage.h"

typedef enum {
    REACH_METADATA_FILES, /* only the metadata.json files; reads nothing */
    REACH_ALL_FILES,
} Reach;

typedef struct {
    const Storage *storage;
    Reach reach;
    bool (*visit)(const GPtrArray *files, void *context, GError **error); /* of Location */
    void *context;

    /* Whether a manifest or list that is missing, damaged or out of reach is passed over. */
    bool skip_unreadable;
} Walk;

/*
 * Visits each file, perhaps more than once, in batches. A file's batch comes after all that it
 * names, and `file`, which holds `metadata`, comes last: so a walk that deletes can be cut off and
 * repeated.
 */
bool walk_reachable(const Walk *walk, const Metadata *metadata, const char *file, GError **error);

/* A new array of the paths of the statistics files, borrowed from `metadata`. */
GPtrArray *statistics_paths(const Metadata *metadata);
