#include "iceberg/metadata/view.h"

#include "iceberg/metadata/collection.h"
#include "iceberg/metadata/schema.h"
#include "iceberg/metadata/shape.h"

/* A stored view may have representations of other types, which readers skip. */
static const Shape representation_shape[] = {
    { "type", SHAPE_STRING },
    { "sql", SHAPE_ANY, OPTIONAL },
    { "dialect", SHAPE_ANY, OPTIONAL },
    { 0 },
};

static const Shape sql_shape[] = { { "sql", SHAPE_STRING }, { "dialect", SHAPE_STRING }, { 0 } };

static const Shape version_shape[] = {
    { "version-id", SHAPE_INT32 },
    { "timestamp-ms", SHAPE_INT64 },
    { "schema-id", SHAPE_INT32 },
    { "summary", SHAPE_STRING_MAP },
    { "default-catalog", SHAPE_STRING, OPTIONAL },
    { "default-namespace", SHAPE_STRINGS },
    { "representations", SHAPE_ARRAY, REQUIRED, representation_shape },
    { 0 },
};

static const Shape log_shape[] = {
    { "timestamp-ms", SHAPE_INT64 },
    { "version-id", SHAPE_INT32 },
    { 0 },
};

static const Shape head_shape[] = {
    { "view-uuid", SHAPE_STRING },
    { "format-version", SHAPE_INT32 },
    { "location", SHAPE_STRING },
    { "properties", SHAPE_STRING_MAP },
    { "schemas", SHAPE_ARRAY },
    { "current-version-id", SHAPE_INT32 },
    { "versions", SHAPE_ARRAY, REQUIRED, version_shape },
    { "version-log", SHAPE_ARRAY, REQUIRED, log_shape },
    { 0 },
};

json_t *view_empty_head(void)
{
    return json_pack("{si s{} s[] s[] s[]}", "format-version", VIEW_FORMAT_VERSION, "properties",
                     "schemas", "versions", "version-log");
}

static bool is_sql(const json_t *representation)
{
    return g_ascii_strcasecmp(json_get_string(representation, "type"), "sql") == 0;
}

static bool check_queries(const json_t *version, GError **error)
{
    size_t index;
    json_t *representation;

    json_array_foreach (json_object_get(version, "representations"), index, representation)
        if (is_sql(representation) && !shape_check(representation, sql_shape, error))
            return false;
    return true;
}

static bool check_current_schema(const json_t *head, GError **error)
{
    const json_t *version = collection_selected(&view_versions_kind, head, error);
    int64_t id = json_get_int(version, "schema-id");
    size_t index;
    json_t *schema;

    if (!version)
        return false;
    json_array_foreach (json_object_get(head, "schemas"), index, schema)
        if (json_get_int(schema, "schema-id") == id)
            return true;
    return fail(error, ERR_CORRUPT, "Cannot find current schema with id %" PRId64, id);
}

bool view_load(json_t *head, GError **error)
{
    size_t index;
    json_t *version;

    json_object_update_missing_new(head, json_pack("{s{}}", "properties"));
    if (!shape_check(head, head_shape, error))
        return false;
    if (json_get_int(head, "format-version") != VIEW_FORMAT_VERSION)
        return fail(error, ERR_CORRUPT, "Unsupported format version: %" PRId64,
                    json_get_int(head, "format-version"));
    if (!g_uuid_string_is_valid(json_get_string(head, "view-uuid")))
        return fail(error, ERR_CORRUPT, "Member \"view-uuid\" is not a UUID");
    json_array_foreach (json_object_get(head, "versions"), index, version)
        if (!check_queries(version, error))
            return false;
    return schemas_load(head, error) && collection_check_ids(&view_versions_kind, head, error) &&
           check_current_schema(head, error);
}

static char *dialect_of(const json_t *representation)
{
    return g_utf8_strdown(json_get_string(representation, "dialect"), -1);
}

json_t *view_version_read(const json_t *given, GError **error)
{
    g_autoptr(json_t) version = shape_read(given, version_shape, error);
    g_autoptr(json_t) dialects = json_object();
    size_t index;
    json_t *representation;

    if (!version || !check_queries(version, error))
        return NULL;
    json_array_foreach (json_object_get(version, "representations"), index, representation) {
        if (!is_sql(representation))
            return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Unsupported view representation: %s",
                             json_get_string(representation, "type"));

        g_autofree char *dialect = dialect_of(representation);
        if (json_object_get(dialects, dialect))
            return fail_null(error, ERR_ILLEGAL_ARGUMENT,
                             "Invalid view version: Cannot add multiple queries for dialect %s",
                             dialect);
        json_object_set_new(dialects, dialect, json_true());
        json_object_set_new(representation, "type", json_string("sql"));
    }
    if (json_object_size(dialects) == 0)
        return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Invalid view version: it has no query");
    return g_steal_pointer(&version);
}

char *view_version_signature(const json_t *version)
{
    g_autoptr(json_t) canonical = shape_read(version, version_shape, NULL);

    json_object_del(canonical, "version-id");
    json_object_del(canonical, "timestamp-ms");
    /* Sorted, because a summary is a map. Jansson and GLib both allocate with malloc(). */
    return json_dumps(canonical, JSON_COMPACT | JSON_SORT_KEYS);
}

json_t *view_version_dialects(const json_t *version)
{
    json_t *dialects = json_object();
    size_t index;
    json_t *representation;

    json_array_foreach (json_object_get(version, "representations"), index, representation) {
        g_autofree char *dialect = is_sql(representation) ? dialect_of(representation) : NULL;
        if (dialect)
            json_object_set_new(dialects, dialect, json_true());
    }
    return dialects;
}
