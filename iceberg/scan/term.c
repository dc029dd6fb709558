#include "iceberg/scan/term.h"

#include "iceberg/scan/transform.h"

/* The catalog that holds the transforms, as functions. */
#define ICEBERG_FUNCTIONS "iceberg_functions"

Columns columns_of(const Schema *schema, bool case_sensitive)
{
    return (Columns){ schema, case_sensitive ? NULL : json_object() };
}

void columns_clear(Columns *columns)
{
    json_decref(columns->folded);
}

static void add_folded(json_t *folded, const char *name, int32_t id)
{
    g_autofree char *key = g_utf8_casefold(name, -1);
    json_t *ids = json_object_get(folded, key);

    if (!ids)
        json_object_set_new(folded, key, json_pack("[i]", id));
    else if (json_integer_value(json_array_get(ids, 0)) != id)
        json_array_append_new(ids, json_integer(id));
}

/* The ids of the columns that have this name in any case, or NULL. */
static const json_t *ids_named_like(const Columns *columns, const char *name)
{
    const GPtrArray *all = schema_fields(columns->schema);
    bool is_filled = json_object_size(columns->folded) > 0;
    g_autofree char *key = g_utf8_casefold(name, -1);

    for (guint i = 0; !is_filled && i < all->len; i++) {
        const SchemaField *column = all->pdata[i];

        add_folded(columns->folded, column->path, column->id);
        add_folded(columns->folded, column->short_path, column->id);
    }
    return json_object_get(columns->folded, key);
}

static const SchemaField *column_at(const Columns *columns, const json_t *ids, size_t index)
{
    return schema_field(columns->schema, (int32_t)json_integer_value(json_array_get(ids, index)));
}

const SchemaField *columns_find(const Columns *columns, const char *name, GError **error)
{
    const SchemaField *found = schema_field_named(columns->schema, name);
    if (found)
        return found;

    const json_t *ids = columns->folded ? ids_named_like(columns, name) : NULL;
    if (!ids)
        return fail_null(error, ERR_VALIDATION, "Cannot find field '%s' in the table's schema",
                         name);
    if (json_array_size(ids) > 1)
        return fail_null(error, ERR_VALIDATION, "Field '%s' could be '%s' or '%s'", name,
                         column_at(columns, ids, 0)->path, column_at(columns, ids, 1)->path);
    return column_at(columns, ids, 0);
}

bool column_is_never_null(const SchemaField *column)
{
    return !column || (column->required && column_is_never_null(column->parent));
}

/* The statistics of a column in a list or a map are about elements, and not about rows. */
static bool is_repeated(const SchemaField *column)
{
    return column->parent &&
           (column->parent->type.id != TYPE_STRUCT || is_repeated(column->parent));
}

const json_t *constant_of(const json_t *json)
{
    if (g_strcmp0(json_get_string(json, "type"), "literal") == 0)
        json = json_object_get(json, "value");
    return json_is_string(json) || json_is_number(json) || json_is_boolean(json) ? json : NULL;
}

static OperandKind bind_column(const SchemaField *column, Term *term)
{
    if (!column)
        return OPERAND_INVALID;
    *term = (Term){ column->id, column->path, column->type, .type = column->type };
    return is_repeated(column) ? OPERAND_OTHER : OPERAND_TERM;
}

static const SchemaField *find_referenced(const Columns *columns, const json_t *json,
                                          GError **error)
{
    /* Java's parser calls the name `term`. */
    const char *name = json_get_string(json, "name") ?: json_get_string(json, "term");
    int32_t id;

    if (name)
        return columns_find(columns, name, error);
    if (!member_int32(json, "id", REQUIRED, &id, error))
        return NULL;

    const SchemaField *column = schema_field(columns->schema, id);
    if (!column)
        fail(error, ERR_VALIDATION, "Cannot find field id %d in the table's schema", id);
    return column;
}

/* `inner` is the kind of the operand, which is in `term`. */
static OperandKind wrap_in_transform(const char *spelling, OperandKind inner, Term *term,
                                     GError **error)
{
    Transform transform;

    if (inner == OPERAND_INVALID || !transform_parse(spelling, &transform, error))
        return OPERAND_INVALID;
    if (inner == OPERAND_OTHER || term->transform.id != TRANSFORM_IDENTITY ||
        transform.id >= TRANSFORM_VOID)
        return OPERAND_OTHER;
    if (!transform_accepts(transform.id, term->source.id)) {
        fail(error, ERR_VALIDATION, "Cannot apply %s to field '%s', of type %s", spelling,
             term->name, type_id_name(term->source.id));
        return OPERAND_INVALID;
    }
    term->transform = transform;
    term->type = transform_result(transform.id, &term->source);
    return OPERAND_TERM;
}

/* The name of a function that may be one of Iceberg's own, or NULL. */
static const char *own_function(const json_t *function)
{
    const char *catalog = json_get_string(function, "catalog");
    const json_t *name = json_object_get(function, "identifier") ?: function;

    if (catalog && !g_str_equal(catalog, ICEBERG_FUNCTIONS))
        return NULL;
    return json_string_value(json_array_size(name) == 1 ? json_array_get(name, 0) : name);
}

/* As a function, `bucket[16]` takes its width first and its column second. */
static OperandKind bind_call(const Columns *columns, const json_t *json, Term *term, GError **error)
{
    const char *name = own_function(json_object_get(json, "function"));
    OperandKind last = OPERAND_OTHER;
    json_t *arguments = NULL;
    size_t count;
    json_t *argument;

    if (!member_array(json, "arguments", REQUIRED, &arguments, error))
        return OPERAND_INVALID;
    json_array_foreach (arguments, count, argument) {
        const char *type = json_get_string(argument, "type") ?: "";
        bool is_predicate = op_named(type) != OP_COUNT || g_str_equal(type, "not");

        last = is_predicate ? OPERAND_OTHER : term_bind(columns, argument, false, term, error);
        if (last == OPERAND_INVALID)
            return last;
    }

    const json_t *width = count == 2 ? constant_of(json_array_get(arguments, 0)) : NULL;
    if (!name || (count != 1 && !json_is_integer(width)))
        return OPERAND_OTHER;
    g_autofree char *spelling =
        width ? g_strdup_printf("%s[%lld]", name, json_integer_value(width)) : g_strdup(name);
    return wrap_in_transform(spelling, last, term, error);
}

OperandKind term_bind(const Columns *columns, const json_t *json, bool bare_is_name, Term *term,
                      GError **error)
{
    const char *type = json_get_string(json, "type") ?: "";
    const char *transform = json_get_string(json, "transform");

    if (json_is_string(json) && bare_is_name)
        return bind_column(columns_find(columns, json_string_value(json), error), term);
    if (g_str_equal(type, "reference"))
        return bind_column(find_referenced(columns, json, error), term);
    if (g_str_equal(type, "apply"))
        return bind_call(columns, json, term, error);
    if (g_str_equal(type, "transform") && transform) {
        OperandKind inner = term_bind(columns, json_object_get(json, "term"), true, term, error);
        return wrap_in_transform(transform, inner, term, error);
    }
    if (constant_of(json))
        return OPERAND_OTHER;
    fail(error, ERR_BAD_REQUEST, "A predicate's operand must be a field, a function or a value");
    return OPERAND_INVALID;
}
