/* Which delete files apply to a data file, by the table specification's rules for planning. */
#pragma once

#include "iceberg/scan/history.h"

/* A manifest's index among those of a scan, and a file's among the live ones there. */
typedef struct {
    guint manifest;
    guint file;
} Position;

/* A file, with the spec that gives its partition a meaning. */
typedef struct {
    const ContentFile *file;
    const Spec *spec;
    Position position;
} PlacedFile;

typedef struct DeleteIndex DeleteIndex;

/* It borrows `history`, and the files that are added. */
DeleteIndex *delete_index_new(LayoutHistory *history);
void delete_index_free(DeleteIndex *index);

/* ERR_CORRUPT for a data file, and for a deletion vector whose data file is unknown or has one. */
bool delete_index_add(DeleteIndex *index, const PlacedFile *deletes, GError **error);

/* Sets `found` to the PlacedFiles that apply, which the index owns. Add no more after this. */
void delete_index_find(DeleteIndex *index, const PlacedFile *data, GPtrArray *found);
