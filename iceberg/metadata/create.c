#include "iceberg/metadata/create.h"

#include "iceberg/metadata/draft.h"
#include "iceberg/metadata/layout.h"
#include "iceberg/metadata/table.h"

#define METRICS_COLUMN_PREFIX "write.metadata.metrics.column."

/* Engines show these as properties, but they stand for members of the metadata. */
static const char *const reserved_properties[] = {
    "format-version",           "uuid",
    "snapshot-count",           "current-snapshot-id",
    "current-snapshot-summary", "current-snapshot-timestamp-ms",
    "current-schema",           "default-partition-spec",
    "default-sort-order",
};

static const char *const retry_properties[] = {
    "commit.retry.num-retries",
    "commit.retry.min-wait-ms",
    "commit.retry.max-wait-ms",
    "commit.retry.total-timeout-ms",
};

/* Takes over the reference to `value`. */
static void add_update(json_t *updates, const char *action, const char *key, json_t *value)
{
    json_array_append_new(updates, json_pack("{ss so*}", "action", action, key, value));
}

static bool check_table_properties(json_t *properties, const Schema *schema, GError **error)
{
    const char *key;
    json_t *value;

    for (size_t i = 0; i < G_N_ELEMENTS(retry_properties); i++) {
        int32_t number = 0;
        if (!property_int(properties, retry_properties[i], &number, NULL) || number < 0)
            return fail(error, ERR_VALIDATION,
                        "Table property %s must have non negative integer value",
                        retry_properties[i]);
    }
    json_object_foreach (properties, key, value)
        if (g_str_has_prefix(key, METRICS_COLUMN_PREFIX) &&
            !schema_field_named(schema, key + strlen(METRICS_COLUMN_PREFIX)))
            return fail(error, ERR_VALIDATION,
                        "Invalid metrics config, could not find column %s from table prop %s",
                        key + strlen(METRICS_COLUMN_PREFIX), key);
    return true;
}

static json_t *stored_table_properties(json_t *given)
{
    json_t *properties = json_pack("{ss}", "write.parquet.compression-codec", "zstd");

    json_object_update(properties, given);
    for (size_t i = 0; i < G_N_ELEMENTS(reserved_properties); i++)
        json_object_del(properties, reserved_properties[i]);
    return properties;
}

/* Reads the spec or sort order in member `key`, and points it at the columns' fresh ids. */
static json_t *read_renumbered(const json_t *request, const char *key,
                               json_t *(*read)(const json_t *, GError **), const Schema *schema,
                               GError **error)
{
    json_t *given = NULL;
    size_t index;
    json_t *field;

    if (!member_object(request, key, OPTIONAL, &given, error))
        return NULL;

    g_autoptr(json_t) layout = given ? read(given, error) : json_pack("{s[]}", "fields");
    json_array_foreach (json_object_get(layout, "fields"), index, field) {
        int32_t id = (int32_t)json_get_int(field, "source-id");
        const SchemaField *source = schema_field(schema, id);
        if (!source)
            return fail_null(error, ERR_VALIDATION, "Cannot find source column %d for %s", id, key);
        json_object_set_new(field, "source-id", json_integer(source->fresh_id));
        json_object_del(field, "field-id");
    }
    return g_steal_pointer(&layout);
}

static bool add_table_updates(json_t *updates, const json_t *request, const json_t *given_schema,
                              json_t *properties, GError **error)
{
    int32_t version = DEFAULT_FORMAT_VERSION;
    g_autoptr(Schema) schema = schema_read_renumbered(given_schema, error);
    if (!schema || !property_int(properties, "format-version", &version, error) ||
        !check_table_properties(properties, schema, error))
        return false;

    g_autoptr(json_t) spec =
        read_renumbered(request, "partition-spec", partition_spec_read, schema, error);
    g_autoptr(json_t) order =
        spec ? read_renumbered(request, "write-order", sort_order_read, schema, error) : NULL;
    if (!order)
        return false;

    add_update(updates, "upgrade-format-version", "format-version", json_integer(version));
    add_update(updates, "add-schema", "schema", json_incref((json_t *)schema_json(schema)));
    add_update(updates, "add-spec", "spec", json_incref(spec));
    add_update(updates, "add-sort-order", "sort-order", json_incref(order));
    add_update(updates, "set-default-sort-order", "sort-order-id", json_integer(-1));
    add_update(updates, "set-properties", "updates", stored_table_properties(properties));
    return true;
}

static bool add_view_updates(json_t *updates, const json_t *request, json_t *schema,
                             json_t *properties, GError **error)
{
    json_t *given = NULL;
    int32_t replaced;

    if (!member_object(request, "view-version", REQUIRED, &given, error) ||
        !member_int32(given, "version-id", OPTIONAL, &replaced, error) ||
        !member_int32(given, "schema-id", OPTIONAL, &replaced, error))
        return false;

    json_t *version = json_copy(given);
    json_object_update_new(version, json_pack("{si si}", "version-id", 1, "schema-id", -1));
    add_update(updates, "add-schema", "schema", json_incref(schema));
    add_update(updates, "add-view-version", "view-version", version);
    add_update(updates, "set-current-view-version", "view-version-id", json_integer(-1));
    add_update(updates, "set-properties", "updates", json_incref(properties));
    return true;
}

json_t *creation_change(MetadataKind kind, const json_t *request, const Creation *creation,
                        GError **error)
{
    g_autoptr(json_t) updates = json_array();
    g_autoptr(json_t) properties = json_object();
    json_t *schema = NULL;

    json_object_update(properties, (json_t *)creation->properties);
    add_update(updates, "assign-uuid", "uuid", json_string(creation->uuid));
    add_update(updates, "set-location", "location", json_string(creation->location));
    if (!member_object(request, "schema", REQUIRED, &schema, error))
        return NULL;
    if (kind == METADATA_VIEW ? !add_view_updates(updates, request, schema, properties, error)
                              : !add_table_updates(updates, request, schema, properties, error))
        return NULL;
    return json_pack("{sO}", "updates", updates);
}
