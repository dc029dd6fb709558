/*
 * The inside of a Metadata. The three lists that grow with a table's history stay serialized, as
 * slices of the document; everything else, the head, is a JSON tree.
 */
#pragma once

#include <pthread.h>

#include "iceberg/metadata/metadata.h"

/* Java and Rust refuse metadata whose times run backwards by more than this. */
#define CLOCK_TOLERANCE_MS 60000

typedef enum {
    LIST_SNAPSHOTS,
    LIST_SNAPSHOT_LOG,
    LIST_METADATA_LOG,
    LIST_COUNT,
} ListId;

extern const char *const list_names[LIST_COUNT];

/* One element of a list. */
typedef struct {
    const char *text; /* borrowed, with no NUL at the end; NULL marks one that was removed */
    size_t length;
    int64_t snapshot_id; /* 0 in the metadata log */
    int64_t timestamp_ms;
    int64_t parent_id; /* NO_SNAPSHOT_ID if it has none */
} ListEntry;

/* The entry for `value`, which `text` spells. */
ListEntry list_entry_of(const char *text, size_t length, const json_t *value);

typedef struct {
    int64_t snapshot_id;
    size_t position;
} SnapshotPosition;

struct Metadata {
    MetadataKind kind;
    GBytes *json;
    json_t *head;              /* shares values with earlier and later states */
    GArray *lists[LIST_COUNT]; /* of ListEntry, pointing into `json`; empty in a view */
    GArray *by_id;             /* of SnapshotPosition, sorted */
    pthread_mutex_t gzip_mutex;
    GzipPart *gzip; /* of `json`, once it has been asked for */
};

/* With an empty head and lists, and no `json` yet. */
Metadata *document_new(MetadataKind kind);

/* Serializes a valid state. The lists are NULL for a view. The result shares `head`. */
Metadata *document_write(MetadataKind kind, json_t *head, GArray *const *lists);

/* Sorts `by_id` anew from the list of snapshots. */
void document_index_snapshots(Metadata *metadata);

bool document_find_snapshot(const Metadata *metadata, int64_t id, size_t *position);

/* Whether `next_ms` is so far before `previous_ms` that readers would refuse it. */
bool runs_backwards(int64_t previous_ms, int64_t next_ms);

static inline ListEntry *list_at(const GArray *list, size_t position)
{
    return &g_array_index(list, ListEntry, position);
}
