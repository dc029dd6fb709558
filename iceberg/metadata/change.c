/* Finds the step for each requirement and update of a request, and runs them on a draft. */
#include "iceberg/metadata/change.h"

#include "iceberg/metadata/create.h"
#include "iceberg/metadata/draft.h"
#include "iceberg/metadata/shape.h"
#include "iceberg/metadata/table.h"

enum {
    TABLES = 1 << METADATA_TABLE,
    VIEWS = 1 << METADATA_VIEW,
};

typedef struct {
    const char *name;
    DraftStep *run;
    int applies_to;
} Step;

static const Step requirement_steps[] = {
    { "assert-create", require_create, TABLES },
    { "assert-table-uuid", require_uuid, TABLES },
    { "assert-view-uuid", require_uuid, VIEWS },
    { "assert-ref-snapshot-id", require_ref_snapshot_id, TABLES },
    { "assert-last-assigned-field-id", require_last_field_id, TABLES },
    { "assert-current-schema-id", require_current_schema_id, TABLES },
    { "assert-last-assigned-partition-id", require_last_partition_id, TABLES },
    { "assert-default-spec-id", require_default_spec_id, TABLES },
    { "assert-default-sort-order-id", require_default_sort_order_id, TABLES },
    { 0 },
};

static const Step update_steps[] = {
    { "assign-uuid", update_assign_uuid, TABLES | VIEWS },
    { "upgrade-format-version", update_upgrade_format_version, TABLES | VIEWS },
    { "set-location", update_set_location, TABLES | VIEWS },
    { "set-properties", update_set_properties, TABLES | VIEWS },
    { "remove-properties", update_remove_properties, TABLES | VIEWS },
    { "add-schema", update_add_schema, TABLES | VIEWS },
    { "set-current-schema", update_set_current_schema, TABLES },
    { "remove-schemas", update_remove_schemas, TABLES },
    { "add-spec", update_add_spec, TABLES },
    { "set-default-spec", update_set_default_spec, TABLES },
    { "remove-partition-specs", update_remove_specs, TABLES },
    { "add-sort-order", update_add_sort_order, TABLES },
    { "set-default-sort-order", update_set_default_sort_order, TABLES },
    { "add-snapshot", update_add_snapshot, TABLES },
    { "remove-snapshots", update_remove_snapshots, TABLES },
    { "set-snapshot-ref", update_set_snapshot_ref, TABLES },
    { "remove-snapshot-ref", update_remove_snapshot_ref, TABLES },
    { "set-statistics", update_set_statistics, TABLES },
    { "remove-statistics", update_remove_statistics, TABLES },
    { "set-partition-statistics", update_set_partition_statistics, TABLES },
    { "remove-partition-statistics", update_remove_partition_statistics, TABLES },
    { "add-encryption-key", update_add_encryption_key, TABLES },
    { "remove-encryption-key", update_remove_encryption_key, TABLES },
    { "add-view-version", update_add_view_version, VIEWS },
    { "set-current-view-version", update_set_current_view_version, VIEWS },
    { 0 },
};

/* One of the two lists in a change. */
typedef struct {
    const char *member;
    Presence presence;
    const char *name_key;
    const char *noun;
    const Step *steps;
} StepList;

static const StepList requirements = { "requirements", OPTIONAL, "type", "requirement",
                                       requirement_steps };
static const StepList updates = { "updates", REQUIRED, "action", "update", update_steps };

static const Step *find_step(const StepList *list, MetadataKind kind, const json_t *entry,
                             GError **error)
{
    const char *name = NULL;

    if (!member_string(entry, list->name_key, REQUIRED, &name, error))
        return NULL;
    for (const Step *step = list->steps; step->name; step++)
        if (g_str_equal(step->name, name) && (step->applies_to & (1 << kind)))
            return step;
    return fail_null(error, ERR_BAD_REQUEST, "Unknown %s for a %s: %s", list->noun,
                     kind == METADATA_VIEW ? "view" : "table", name);
}

static bool check_steps(const StepList *list, MetadataKind kind, const json_t *change,
                        GError **error)
{
    json_t *entries = NULL;
    size_t index;
    json_t *entry;

    if (!member_array(change, list->member, list->presence, &entries, error))
        return false;
    json_array_foreach (entries, index, entry)
        if (!find_step(list, kind, entry, error))
            return false;
    return true;
}

bool change_check_shape(MetadataKind kind, const json_t *change, GError **error)
{
    return check_steps(&requirements, kind, change, error) &&
           check_steps(&updates, kind, change, error);
}

static bool run_steps(const StepList *list, Draft *draft, const json_t *change, GError **error)
{
    size_t index;
    json_t *entry;

    json_array_foreach (json_object_get(change, list->member), index, entry) {
        const Step *step = find_step(list, draft->kind, entry, error);
        if (!step || !shape_check_lengths(entry, error) || !step->run(draft, entry, error))
            return false;
    }
    return true;
}

static bool entry_is(const StepList *list, const json_t *entry, const char *name)
{
    return g_strcmp0(json_get_string(entry, list->name_key), name) == 0;
}

static const json_t *first_entry(const StepList *list, const json_t *change, const char *name)
{
    size_t index;
    json_t *entry;

    json_array_foreach (json_object_get(change, list->member), index, entry)
        if (entry_is(list, entry, name))
            return entry;
    return NULL;
}

bool change_creates_table(const json_t *change)
{
    return first_entry(&requirements, change, "assert-create") != NULL;
}

static bool check_create_requirements(const json_t *change, GError **error)
{
    size_t index;
    json_t *entry;

    if (!change_creates_table(change))
        return fail(error, ERR_BAD_REQUEST, "A commit that creates a table needs assert-create");
    json_array_foreach (json_object_get(change, requirements.member), index, entry)
        if (!entry_is(&requirements, entry, "assert-create"))
            return fail(error, ERR_ILLEGAL_ARGUMENT, "Invalid create requirements: %s",
                        json_get_string(entry, "type"));
    return true;
}

/* A new table starts at the version that its first upgrade names. That update checks it. */
static int first_format_version(const json_t *change)
{
    const json_t *upgrade = first_entry(&updates, change, "upgrade-format-version");
    int64_t version = upgrade ? json_get_int(upgrade, "format-version") : DEFAULT_FORMAT_VERSION;

    return (int)CLAMP(version, 1, MAX_FORMAT_VERSION);
}

static bool apply_change(Draft *draft, const json_t *change, bool creates, GError **error)
{
    for (CollectionId id = 0; id < COLLECTION_COUNT; id++)
        draft->collections[id].has_last_added = false;
    return change_check_shape(draft->kind, change, error) &&
           (creates ? check_create_requirements(change, error)
                    : run_steps(&requirements, draft, change, error)) &&
           run_steps(&updates, draft, change, error);
}

Metadata *metadata_apply(const Metadata *base, const char *base_file, const json_t *changes,
                         int64_t now_ms, GError **error)
{
    g_autoptr(Draft) draft = draft_new(base ? base->kind : METADATA_TABLE, base,
                                       first_format_version(json_array_get(changes, 0)), now_ms);
    size_t index;
    json_t *change;

    json_array_foreach (changes, index, change)
        if (!apply_change(draft, change, !base && index == 0, error))
            return NULL;
    return draft_finish(draft, base_file, error);
}

Metadata *metadata_create(MetadataKind kind, const json_t *request, const Creation *creation,
                          GError **error)
{
    g_autoptr(json_t) change = creation_change(kind, request, creation, error);
    if (!change)
        return NULL;

    g_autoptr(Draft) draft = draft_new(kind, NULL, first_format_version(change), creation->now_ms);
    return run_steps(&updates, draft, change, error) ? draft_finish(draft, NULL, error) : NULL;
}
