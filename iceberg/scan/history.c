#include "iceberg/scan/history.h"

#include "iceberg/metadata/layout.h"
#include "iceberg/scan/transform.h"

struct LayoutHistory {
    const json_t *schemas;
    const json_t *specs;
    Schema **read_schemas; /* by position in `schemas` */
    Spec **read_specs;
    size_t current; /* the position of the current schema */
};

/* The size of `items` if there is none. */
static size_t position_of(const json_t *items, const char *key, int64_t id)
{
    size_t position = 0;

    while (position < json_array_size(items) &&
           json_get_int(json_array_get(items, position), key) != id)
        position++;
    return position;
}

LayoutHistory *layout_history_new(const json_t *head)
{
    LayoutHistory *history = g_new0(LayoutHistory, 1);

    history->schemas = json_object_get(head, "schemas");
    history->specs = json_object_get(head, "partition-specs");
    history->read_schemas = g_new0(Schema *, json_array_size(history->schemas));
    history->read_specs = g_new0(Spec *, json_array_size(history->specs));
    history->current =
        position_of(history->schemas, "schema-id", json_get_int(head, "current-schema-id"));
    return history;
}

void layout_history_free(LayoutHistory *history)
{
    for (size_t i = 0; i < json_array_size(history->schemas); i++)
        g_clear_pointer(&history->read_schemas[i], schema_free);
    for (size_t i = 0; i < json_array_size(history->specs); i++)
        g_free(history->read_specs[i]);
    g_free(history->read_schemas);
    g_free(history->read_specs);
    g_free(history);
}

static const Schema *schema_at(LayoutHistory *history, size_t position, GError **error)
{
    if (!history->read_schemas[position])
        history->read_schemas[position] =
            schema_read(json_array_get(history->schemas, position), error);
    return history->read_schemas[position];
}

const Schema *layout_history_schema(LayoutHistory *history, int64_t id, GError **error)
{
    size_t position = position_of(history->schemas, "schema-id", id);

    if (position == json_array_size(history->schemas))
        return fail_null(error, ERR_CORRUPT, "The table has no schema %" PRId64, id);
    return schema_at(history, position, error);
}

static const SchemaField *column_at(LayoutHistory *history, size_t position, int64_t id)
{
    const Schema *schema = schema_at(history, position, NULL);

    return schema && id == (int32_t)id ? schema_field(schema, (int32_t)id) : NULL;
}

const SchemaField *layout_history_column(LayoutHistory *history, int64_t id)
{
    const SchemaField *column = column_at(history, history->current, id);

    for (size_t i = json_array_size(history->schemas); !column && i-- > 0;)
        column = column_at(history, i, id);
    return column;
}

static SpecField read_field(LayoutHistory *history, const json_t *json, size_t position)
{
    SpecField field = {
        /* Version 1 may leave the ids out. */
        .id = json_get_int(json, "field-id") ?: FIRST_PARTITION_FIELD_ID + (int64_t)position,
        .name = json_get_string(json, "name"),
        .source_id = (int32_t)json_get_int(json, "source-id"),
        .type = { TYPE_UNKNOWN },
    };
    const SchemaField *source = layout_history_column(history, field.source_id);

    if (!transform_parse(json_get_string(json, "transform"), &field.transform, NULL))
        field.transform.id = TRANSFORM_UNKNOWN;
    if (source)
        field.type = transform_result(field.transform.id, &source->type);
    if (type_held_as(field.type.id) == TYPE_UNKNOWN)
        field.type.id = TYPE_UNKNOWN;
    field.dropped = !column_at(history, history->current, field.source_id);
    return field;
}

static Spec *read_spec(LayoutHistory *history, int32_t id, const json_t *fields)
{
    Spec *spec = g_malloc0(sizeof(Spec) + json_array_size(fields) * sizeof(SpecField));

    spec->id = id;
    spec->count = json_array_size(fields);
    for (size_t i = 0; i < spec->count; i++) {
        spec->fields[i] = read_field(history, json_array_get(fields, i), i);
        spec->partitioned = spec->partitioned || spec->fields[i].transform.id != TRANSFORM_VOID;
    }
    return spec;
}

const Spec *layout_history_spec(LayoutHistory *history, int32_t id, GError **error)
{
    size_t position = position_of(history->specs, "spec-id", id);
    const json_t *json = json_array_get(history->specs, position);

    if (!json)
        return fail_null(error, ERR_CORRUPT, "The table has no partition spec %d", id);
    if (!history->read_specs[position])
        history->read_specs[position] = read_spec(history, id, json_object_get(json, "fields"));
    return history->read_specs[position];
}

static bool stores_field(const DecodedManifest *manifest, const SpecField *field, size_t position)
{
    const StoredField *stored = &g_array_index(manifest->fields, StoredField, position);
    bool sized = field->type.id == TYPE_UUID || field->type.id == TYPE_DECIMAL;

    for (guint i = 0; sized && i < manifest->files->len; i++) {
        const Datum *value = &((const ContentFile *)manifest->files->pdata[i])->partition[position];

        if (value->present && !bound_read(&field->type, value).present)
            return false;
    }
    return stored->id == field->id &&
           (stored->type == TYPE_UNKNOWN || field->type.id == TYPE_UNKNOWN ||
            stored->type == type_held_as(field->type.id));
}

bool spec_check_manifest(const Spec *spec, const DecodedManifest *manifest, GError **error)
{
    if (manifest->files->len == 0)
        return true;
    if (manifest->fields->len != spec->count)
        return fail(error, ERR_CORRUPT, "It has %u partition fields, and spec %d has %zu",
                    manifest->fields->len, spec->id, spec->count);
    for (size_t i = 0; i < spec->count; i++)
        if (!stores_field(manifest, &spec->fields[i], i))
            return fail(error, ERR_CORRUPT,
                        "It does not hold partition field \"%s\" as spec %d says",
                        spec->fields[i].name, spec->id);
    return true;
}
