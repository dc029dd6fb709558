#include "iceberg/metadata/layout.h"

#include "iceberg/metadata/collection.h"
#include "iceberg/metadata/shape.h"

static const Shape partition_field_shape[] = {
    { "name", SHAPE_STRING },
    { "transform", SHAPE_STRING },
    { "source-id", SHAPE_INT32 },
    { "field-id", SHAPE_INT32, OPTIONAL },
    { 0 },
};

static const Shape sort_field_shape[] = {
    { "transform", SHAPE_STRING },
    { "source-id", SHAPE_INT32 },
    { "direction", SHAPE_STRING },
    { "null-order", SHAPE_STRING },
    { 0 },
};

static const Shape spec_shape[] = { { "fields", SHAPE_ARRAY, REQUIRED, partition_field_shape },
                                    { 0 } };
static const Shape order_shape[] = { { "fields", SHAPE_ARRAY, REQUIRED, sort_field_shape }, { 0 } };

/* Java reads these words in any case, and the other libraries only in lower case. */
static const char *lower_member(json_t *field, const char *key)
{
    g_autofree char *lower = g_ascii_strdown(json_get_string(field, key), -1);

    json_object_set_new(field, key, json_string(lower));
    return json_get_string(field, key);
}

static bool read_transform(json_t *field, GError **error)
{
    Transform transform;

    return transform_parse(lower_member(field, "transform"), &transform, error);
}

static bool read_either(json_t *field, const char *key, const char *one, const char *other,
                        GError **error)
{
    const char *word = lower_member(field, key);

    if (!g_str_equal(word, one) && !g_str_equal(word, other))
        return fail(error, ERR_ILLEGAL_ARGUMENT, "Invalid %s: %s is neither %s nor %s", key, word,
                    one, other);
    return true;
}

/* Adds `key` to a set, and says whether it was new. */
static bool add_distinct(json_t *set, const char *key)
{
    size_t before = json_object_size(set);

    json_object_set_new(set, key, json_true());
    return json_object_size(set) > before;
}

json_t *partition_spec_read(const json_t *given, GError **error)
{
    g_autoptr(json_t) spec = shape_read(given, spec_shape, error);
    g_autoptr(json_t) names = json_object();
    g_autoptr(json_t) ids = json_object();
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(spec, "fields"), index, field) {
        const char *name = json_get_string(field, "name");
        const json_t *id = json_object_get(field, "field-id");
        if (!read_transform(field, error))
            return NULL;
        if (!*name)
            return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Cannot use empty partition name");
        if (!add_distinct(names, name))
            return fail_null(error, ERR_ILLEGAL_ARGUMENT,
                             "Cannot use partition name more than once: %s", name);
        if (id && !add_distinct(ids, ID_KEY(json_integer_value(id))))
            return fail_null(error, ERR_ILLEGAL_ARGUMENT,
                             "Cannot use partition field id more than once: %" PRId64,
                             json_get_int(field, "field-id"));
    }
    if (json_object_size(ids) > 0 && json_object_size(ids) != json_object_size(names))
        return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Cannot parse spec with missing field IDs");
    return g_steal_pointer(&spec);
}

json_t *sort_order_read(const json_t *given, GError **error)
{
    g_autoptr(json_t) order = shape_read(given, order_shape, error);
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(order, "fields"), index, field)
        if (!read_transform(field, error) ||
            !read_either(field, "direction", "asc", "desc", error) ||
            !read_either(field, "null-order", "nulls-first", "nulls-last", error))
            return NULL;
    return g_steal_pointer(&order);
}

char *partition_spec_signature(const json_t *spec)
{
    g_autoptr(json_t) canonical = partition_spec_read(spec, NULL);
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(canonical, "fields"), index, field)
        json_object_del(field, "field-id");
    return json_text(canonical);
}

char *sort_order_signature(const json_t *order)
{
    g_autoptr(json_t) canonical = sort_order_read(order, NULL);

    return json_text(canonical);
}

static TransformId transform_of(const json_t *field)
{
    Transform transform;

    transform_parse(json_get_string(field, "transform"), &transform, NULL);
    return transform.id;
}

static const SchemaField *source_of(const json_t *field, const Schema *schema)
{
    return schema_field(schema, (int32_t)json_get_int(field, "source-id"));
}

bool layout_check_transforms_known(const json_t *spec_or_order, GError **error)
{
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(spec_or_order, "fields"), index, field)
        if (transform_of(field) == TRANSFORM_UNKNOWN)
            return fail(error, ERR_ILLEGAL_ARGUMENT, "Unknown transform: %s",
                        json_get_string(field, "transform"));
    return true;
}

/* `use` is "partition" or "sort". */
static bool check_source(const json_t *field, const SchemaField *source, const char *use,
                         GError **error)
{
    if (!source)
        return fail(error, ERR_VALIDATION,
                    "Cannot find source column for %s field: %s(%" PRId64 ")", use,
                    json_get_string(field, "transform"), json_get_int(field, "source-id"));
    if (!type_is_primitive(source->type.id))
        return fail(error, ERR_VALIDATION, "Cannot %s by non-primitive source field: %s", use,
                    source->path);
    if (!transform_accepts(transform_of(field), source->type.id))
        return fail(error, ERR_VALIDATION, "Invalid source type %s for transform: %s",
                    type_id_name(source->type.id), json_get_string(field, "transform"));
    return true;
}

static bool check_partition_field(const json_t *field, const Schema *schema, GError **error)
{
    const char *name = json_get_string(field, "name");
    const SchemaField *source = source_of(field, schema);
    const SchemaField *namesake = schema_field_named(schema, name);

    if (source && namesake && namesake != source)
        return fail(error, ERR_ILLEGAL_ARGUMENT,
                    "Cannot create identity partition sourced from different field in schema: %s",
                    name);
    if (transform_of(field) == TRANSFORM_VOID)
        return true;
    if (!check_source(field, source, "partition", error))
        return false;
    for (const SchemaField *above = source->parent; above; above = above->parent)
        if (above->type.id != TYPE_STRUCT)
            return fail(error, ERR_VALIDATION, "Invalid partition field parent: %s is a %s",
                        above->path, type_id_name(above->type.id));
    return true;
}

bool partition_spec_check(const json_t *spec, const Schema *schema, GError **error)
{
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(spec, "fields"), index, field)
        if (!check_partition_field(field, schema, error))
            return false;
    return true;
}

bool sort_order_check(const json_t *order, const Schema *schema, GError **error)
{
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(order, "fields"), index, field)
        if (!check_source(field, source_of(field, schema), "sort", error))
            return false;
    return true;
}

/* An older spec may name dropped columns, but Java binds its other fields on every load. */
static bool check_older_spec(const json_t *spec, const Schema *schema, GError **error)
{
    size_t index;
    json_t *field;

    json_array_foreach (json_object_get(spec, "fields"), index, field)
        if (source_of(field, schema) && !check_partition_field(field, schema, error))
            return false;
    return true;
}

bool layout_check(const json_t *head, GError **error)
{
    g_autoptr(Schema) schema = schema_read_current(head, error);
    const json_t *spec = schema ? collection_selected(&specs_kind, head, error) : NULL;
    const json_t *order = spec ? collection_selected(&sort_orders_kind, head, error) : NULL;
    size_t index;
    json_t *older;

    if (!order || !partition_spec_check(spec, schema, error) ||
        !sort_order_check(order, schema, error))
        return false;
    json_array_foreach (json_object_get(head, specs_kind.member), index, older)
        if (!check_older_spec(older, schema, error))
            return false;
    return true;
}
