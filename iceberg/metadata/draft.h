/*
 * The working copy that updates are applied to. It shares its values with the base, which other
 * threads are reading, so an update replaces a value and never edits one. A draft on which any
 * step has failed can only be freed.
 */
#pragma once

#include "iceberg/metadata/collection.h"
#include "iceberg/metadata/document.h"
#include "iceberg/metadata/schema.h"

typedef enum {
    SCHEMAS,
    SPECS,
    SORT_ORDERS,
    STATISTICS,
    PARTITION_STATISTICS,
    ENCRYPTION_KEYS,
    VIEW_VERSIONS,
    COLLECTION_COUNT,
} CollectionId;

typedef struct {
    MetadataKind kind;
    const Metadata *base; /* NULL for a new table or view */
    int64_t now_ms;
    json_t *head;
    json_t *properties; /* the draft's own copy, held by the head; so is `refs` */
    Collection collections[COLLECTION_COUNT];

    /* Tables. */
    GTree *read_schemas;   /* each Schema that was needed, by id */
    json_t *partition_ids; /* field ids, by source and transform; made when first needed */
    json_t *refs;
    json_t *ref_names;         /* by snapshot id, the refs that point or once pointed at it */
    GArray *lists[LIST_COUNT]; /* pointing into the base or into `texts` */
    GPtrArray *texts;
    json_t *added_snapshots; /* by id, the position in the list */
    bool removed_snapshots;
    GArray *main_moves; /* the snapshot id (int64_t) each time that `main` was set */

    /* Views. */
    json_t *added_versions; /* a key for each id */
    json_t *version_log_entry;
} Draft;

/* `format_version` counts only for a new table. */
Draft *draft_new(MetadataKind kind, const Metadata *base, int format_version, int64_t now_ms);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Checks the whole and makes it a Metadata, which is the base itself if nothing has changed. */
Metadata *draft_finish(Draft *draft, const char *base_file, GError **error);

int64_t draft_int(const Draft *draft, const char *key);
void draft_set_int(Draft *draft, const char *key, int64_t value);
const char *draft_uuid(const Draft *draft);

/* Reads a property as Java does, into `*value`, which stays as it was if the property is unset. */
bool property_int(const json_t *properties, const char *key, int32_t *value, GError **error);

/* One step on a draft: an update to apply or a requirement to check. */
typedef bool DraftStep(Draft *draft, const json_t *json, GError **error);

/* draft.c */
DraftStep update_assign_uuid, update_upgrade_format_version, update_set_location,
    update_set_properties, update_remove_properties;

/* update_layout.c */
DraftStep update_add_schema, update_set_current_schema, update_remove_schemas, update_add_spec,
    update_set_default_spec, update_remove_specs, update_add_sort_order,
    update_set_default_sort_order;

/* update_snapshots.c */
DraftStep update_add_snapshot, update_remove_snapshots, update_set_snapshot_ref,
    update_remove_snapshot_ref, update_set_statistics, update_remove_statistics,
    update_set_partition_statistics, update_remove_partition_statistics, update_add_encryption_key,
    update_remove_encryption_key;

/* Notes that the ref `name` points at this snapshot. */
void draft_index_ref(Draft *draft, const char *name, int64_t snapshot_id);

/* Serializes `value` as the last entry of a list. */
void draft_append(Draft *draft, ListId list, const json_t *value);

/* NULL if the draft has no such snapshot. Valid until another is added. */
ListEntry *draft_find_snapshot(const Draft *draft, int64_t id);

/* logs.c: sets `last-updated-ms` and brings both logs of a changed table up to date. */
bool draft_write_logs(Draft *draft, const char *base_file, GError **error);

/* update_view.c */
DraftStep update_add_view_version, update_set_current_view_version;

/* Checks the current version of a changed view, logs it, and expires old ones. */
bool draft_settle_versions(Draft *draft, GError **error);

/* requirement.c */
DraftStep require_create, require_uuid, require_ref_snapshot_id, require_last_field_id,
    require_current_schema_id, require_last_partition_id, require_default_spec_id,
    require_default_sort_order_id;
