#include "iceberg/metadata/snapshot.h"

#include "iceberg/metadata/shape.h"

static const Shape snapshot_shape[] = {
    { "sequence-number", SHAPE_INT64, OPTIONAL },
    { "snapshot-id", SHAPE_INT64 },
    { "parent-snapshot-id", SHAPE_INT64, OPTIONAL },
    { "timestamp-ms", SHAPE_INT64 },
    { "summary", SHAPE_STRING_MAP, OPTIONAL },
    { "manifest-list", SHAPE_STRING, OPTIONAL },
    { "schema-id", SHAPE_INT32, OPTIONAL },
    { "first-row-id", SHAPE_INT64, OPTIONAL },
    { "added-rows", SHAPE_INT64, OPTIONAL },
    { "key-id", SHAPE_STRING, OPTIONAL },
    { 0 },
};

/* Version 1 files may lack these, but the REST spec and Rust's version 2 reader require them. */
static const Shape new_snapshot_shape[] = {
    { "summary", SHAPE_OBJECT },
    { "manifest-list", SHAPE_STRING },
    { 0 },
};

static const Shape ref_shape[] = {
    { "snapshot-id", SHAPE_INT64 },
    { "type", SHAPE_STRING },
    { "min-snapshots-to-keep", SHAPE_INT32, OPTIONAL },
    { "max-snapshot-age-ms", SHAPE_INT64, OPTIONAL },
    { "max-ref-age-ms", SHAPE_INT64, OPTIONAL },
    { 0 },
};

static const Shape blob_shape[] = {
    { "type", SHAPE_STRING },
    { "snapshot-id", SHAPE_INT64 },
    { "sequence-number", SHAPE_INT64 },
    { "fields", SHAPE_INT32S },
    { "properties", SHAPE_STRING_MAP, OPTIONAL },
    { 0 },
};

static const Shape statistics_shape[] = {
    { "snapshot-id", SHAPE_INT64 },
    { "statistics-path", SHAPE_STRING },
    { "file-size-in-bytes", SHAPE_INT64 },
    { "file-footer-size-in-bytes", SHAPE_INT64 },
    { "key-metadata", SHAPE_STRING, OPTIONAL },
    { "blob-metadata", SHAPE_ARRAY, REQUIRED, blob_shape },
    { 0 },
};

static const Shape partition_statistics_shape[] = {
    { "snapshot-id", SHAPE_INT64 },
    { "statistics-path", SHAPE_STRING },
    { "file-size-in-bytes", SHAPE_INT64 },
    { 0 },
};

static const Shape encryption_key_shape[] = {
    { "key-id", SHAPE_STRING },
    { "encrypted-key-metadata", SHAPE_STRING },
    { "encrypted-by-id", SHAPE_STRING, OPTIONAL },
    { "properties", SHAPE_STRING_MAP, OPTIONAL },
    { 0 },
};

static bool check_at_least(const json_t *object, const char *key, int64_t least, GError **error)
{
    const json_t *value = json_object_get(object, key);

    if (json_is_integer(value) && json_integer_value(value) < least)
        return fail(error, ERR_ILLEGAL_ARGUMENT, "Invalid %s: %" PRId64 " is below %" PRId64, key,
                    json_get_int(object, key), least);
    return true;
}

static bool check_row_range(const json_t *snapshot, GError **error)
{
    if (json_is_integer(json_object_get(snapshot, "first-row-id")) &&
        !json_is_integer(json_object_get(snapshot, "added-rows")))
        return fail(error, ERR_ILLEGAL_ARGUMENT,
                    "Invalid added-rows (required when first-row-id is set): null");
    return check_at_least(snapshot, "first-row-id", 0, error) &&
           check_at_least(snapshot, "added-rows", 0, error);
}

bool snapshot_check_stored(const json_t *snapshot, GError **error)
{
    static const char *const never_null[] = { "sequence-number", "parent-snapshot-id", "summary",
                                              "manifest-list", NULL };
    json_t *manifests = NULL;

    return shape_check(snapshot, snapshot_shape, error) &&
           shape_refuse_nulls(snapshot, never_null, error) && check_row_range(snapshot, error) &&
           (json_object_get(snapshot, "manifest-list") ||
            member_strings(snapshot, "manifests", REQUIRED, &manifests, error));
}

/* PyIceberg and Rust load no table in which a snapshot has any other operation. */
static bool check_operation(const json_t *summary, GError **error)
{
    static const char *const operations[] = { "append", "replace", "overwrite", "delete", NULL };
    const char *operation = NULL;

    if (!member_string(summary, "operation", REQUIRED, &operation, error))
        return false;
    if (!g_strv_contains(operations, operation))
        return fail(error, ERR_ILLEGAL_ARGUMENT,
                    "Invalid operation: %s is not append, replace, overwrite or delete", operation);
    return true;
}

json_t *snapshot_read(const json_t *given, GError **error)
{
    g_autoptr(json_t) snapshot = shape_read(given, snapshot_shape, error);

    if (!snapshot || !shape_check(snapshot, new_snapshot_shape, error) ||
        !check_operation(json_object_get(snapshot, "summary"), error) ||
        !check_at_least(snapshot, "sequence-number", 0, error) ||
        !check_at_least(snapshot, "timestamp-ms", 0, error) || !check_row_range(snapshot, error))
        return NULL;
    if (json_get_int(snapshot, "snapshot-id") == NO_SNAPSHOT_ID)
        return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Invalid snapshot-id: -1 means no snapshot");
    return g_steal_pointer(&snapshot);
}

bool snapshot_ref_is_branch(const json_t *ref)
{
    return g_ascii_strcasecmp(json_get_string(ref, "type"), "branch") == 0;
}

json_t *snapshot_ref_read(const json_t *given, GError **error)
{
    g_autoptr(json_t) ref = shape_read(given, ref_shape, error);

    if (!ref || !check_at_least(ref, "min-snapshots-to-keep", 1, error) ||
        !check_at_least(ref, "max-snapshot-age-ms", 1, error) ||
        !check_at_least(ref, "max-ref-age-ms", 1, error))
        return NULL;

    bool branch = snapshot_ref_is_branch(ref);
    if (!branch && g_ascii_strcasecmp(json_get_string(ref, "type"), "tag") != 0)
        return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Invalid snapshot ref type: %s",
                         json_get_string(ref, "type"));
    if (!branch && (json_object_get(ref, "min-snapshots-to-keep") ||
                    json_object_get(ref, "max-snapshot-age-ms")))
        return fail_null(error, ERR_ILLEGAL_ARGUMENT,
                         "Tags do not support min-snapshots-to-keep or max-snapshot-age-ms");
    json_object_set_new(ref, "type", json_string(branch ? "branch" : "tag"));
    return g_steal_pointer(&ref);
}

json_t *statistics_file_read(const json_t *given, GError **error)
{
    return shape_read(given, statistics_shape, error);
}

json_t *partition_statistics_file_read(const json_t *given, GError **error)
{
    return shape_read(given, partition_statistics_shape, error);
}

/* GLib's decoder skips what it does not understand, so only a round trip tells. */
static bool is_base64(const char *text)
{
    size_t size = 0;
    g_autofree unsigned char *bytes = g_base64_decode(text, &size);
    g_autofree char *again = g_base64_encode(bytes, size);

    return g_str_equal(text, again);
}

json_t *encryption_key_read(const json_t *given, GError **error)
{
    g_autoptr(json_t) key = shape_read(given, encryption_key_shape, error);

    if (key && !is_base64(json_get_string(key, "encrypted-key-metadata")))
        return fail_null(error, ERR_ILLEGAL_ARGUMENT,
                         "Invalid encrypted-key-metadata of key %s: not base64",
                         json_get_string(key, "key-id"));
    return g_steal_pointer(&key);
}
