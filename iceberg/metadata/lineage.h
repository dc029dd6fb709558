/* The order and descent of a table's snapshots, found without parsing any of them. */
#pragma once

#include "iceberg/metadata/metadata.h"

typedef struct {
    size_t position; /* for metadata_snapshot_at() */
    int64_t id;
    int64_t timestamp_ms;
} SnapshotStamp;

static inline const SnapshotStamp *stamp_at(const GArray *stamps, size_t index)
{
    return &g_array_index(stamps, SnapshotStamp, index);
}

/* False if the table has no such snapshot. */
bool lineage_find(const Metadata *table, int64_t id, SnapshotStamp *stamp);

/* Each gives a new array of SnapshotStamp, newest first. */

/* Every snapshot, by time: some writers store them in no order. */
GArray *lineage_all(const Metadata *table);

/* Snapshot `id`, its parent, and so on while they are in the table. None is given twice. */
GArray *lineage_ancestors(const Metadata *table, int64_t id);

/*
 * The snapshot's total-records, or 0, by a search of its text that odd spelling can mislead. It
 * serves to choose which snapshots to parse, and is not for showing.
 */
int64_t lineage_guess_rows(const Metadata *table, const SnapshotStamp *stamp);
