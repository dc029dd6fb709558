/*
 * The files that a deletion must leave alone: whatever lies outside the table's claims, and
 * whatever is in use. What has once been in use stays spared.
 */
#pragma once

#include "catalog/reachable.h"
#include "catalog/warehouse.h"

typedef enum {
    DELETING_OLD_METADATA, /* files that have just left the metadata log */
    DELETING_TABLE,        /* all of a dropped table */
    DELETING_EXPIRED,      /* these two also spare what the table itself uses */
    DELETING_ORPHANS,      /* and this one refuses to work in a shared folder */
} Deleting;

typedef struct Spared Spared;

/*
 * Snapshots that another expiry has removed count as in use, if their grace period outlasts both
 * the present and `grace_end_ms`. `progress` may be NULL.
 */
Spared *spared_new(Deleting what, int64_t grace_end_ms, Progress *progress);
void spared_free(Spared *spared);

/*
 * Adds what the table's neighbours use now and, unless it is NULL, what its state `metadata` does.
 * Reads only the manifests that are new to it, and fails if one cannot be read. After a failure
 * the set is not whole, and must not be used.
 */
bool spared_update(Spared *spared, const Warehouse *warehouse, const Entity *table,
                   const Metadata *metadata, GError **error);

/* What follows needs an update first. */

bool spared_has(const Spared *spared, const Location *file);

/* Whether that is because some table refers to it. */
bool spared_in_use(const Spared *spared, const Location *file);

/* The table's storage, until the next update. */
const Storage *spared_storage(const Spared *spared);

/* A new `seen` for a Walk: these manifests and lists name spared files only. */
json_t *spared_manifests(const Spared *spared);
