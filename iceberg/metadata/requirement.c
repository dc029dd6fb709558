/* What a writer asserts about the state that it read. Apache's test kit matches these messages. */
#include "iceberg/metadata/draft.h"
#include "iceberg/metadata/snapshot.h"

#define fail_requirement(error, ...)                                                               \
    fail(error, ERR_COMMIT_CONFLICT, "Requirement failed: " __VA_ARGS__)

/* Reached only when the table exists: the change that creates it has nothing to check. */
bool require_create(Draft *draft, const json_t *requirement, GError **error)
{
    return fail_requirement(error, "table already exists");
}

bool require_uuid(Draft *draft, const json_t *requirement, GError **error)
{
    const char *actual = draft_uuid(draft);
    const char *expected = NULL;

    if (!member_string(requirement, "uuid", REQUIRED, &expected, error))
        return false;
    if (!actual || g_ascii_strcasecmp(actual, expected) != 0)
        return fail_requirement(error, "%sUUID does not match: expected %s != %s",
                                draft->kind == METADATA_VIEW ? "view " : "",
                                actual ? actual : "null", expected);
    return true;
}

bool require_ref_snapshot_id(Draft *draft, const json_t *requirement, GError **error)
{
    const char *name = NULL;
    int64_t expected = 0;

    if (!member_string(requirement, "ref", REQUIRED, &name, error) ||
        !member_int64(requirement, "snapshot-id", OPTIONAL, &expected, error))
        return false;

    bool must_exist = json_is_integer(json_object_get(requirement, "snapshot-id"));
    const json_t *ref = json_object_get(draft->refs, name);
    if (!ref)
        return !must_exist ||
               fail_requirement(error, "branch or tag %s is missing, expected %" PRId64, name,
                                expected);

    const char *type = snapshot_ref_is_branch(ref) ? "branch" : "tag";
    int64_t actual = json_get_int(ref, "snapshot-id");
    if (!must_exist)
        return fail_requirement(error, "%s %s was created concurrently", type, name);
    if (actual != expected)
        return fail_requirement(error, "%s %s has changed: expected id %" PRId64 " != %" PRId64,
                                type, name, expected, actual);
    return true;
}

/* Compares member `key` of the requirement with member `head_key` of the table. */
static bool require_id(const Draft *draft, const json_t *requirement, const char *key,
                       const char *head_key, const char *what, GError **error)
{
    int64_t actual = draft_int(draft, head_key);
    int32_t expected = 0;

    if (!member_int32(requirement, key, REQUIRED, &expected, error))
        return false;
    if (actual != expected)
        return fail_requirement(error, "%s changed: expected id %d != %" PRId64, what, expected,
                                actual);
    return true;
}

bool require_last_field_id(Draft *draft, const json_t *requirement, GError **error)
{
    return require_id(draft, requirement, "last-assigned-field-id", "last-column-id",
                      "last assigned field id", error);
}

bool require_current_schema_id(Draft *draft, const json_t *requirement, GError **error)
{
    return require_id(draft, requirement, "current-schema-id", "current-schema-id",
                      "current schema", error);
}

bool require_last_partition_id(Draft *draft, const json_t *requirement, GError **error)
{
    return require_id(draft, requirement, "last-assigned-partition-id", "last-partition-id",
                      "last assigned partition id", error);
}

bool require_default_spec_id(Draft *draft, const json_t *requirement, GError **error)
{
    return require_id(draft, requirement, "default-spec-id", "default-spec-id",
                      "default partition spec", error);
}

bool require_default_sort_order_id(Draft *draft, const json_t *requirement, GError **error)
{
    return require_id(draft, requirement, "default-sort-order-id", "default-sort-order-id",
                      "default sort order", error);
}
