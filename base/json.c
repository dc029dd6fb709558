#include "base/json.h"

static bool nests_within(json_t *value, int levels)
{
    const char *key;
    size_t index;
    json_t *child;

    if (!json_is_object(value) && !json_is_array(value))
        return true;
    if (levels == 0)
        return false;
    json_object_foreach (value, key, child)
        if (!nests_within(child, levels - 1))
            return false;
    json_array_foreach (value, index, child)
        if (!nests_within(child, levels - 1))
            return false;
    return true;
}

static json_t *parse(const char *text, size_t length, size_t flags, size_t *used, GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) value =
        json_loadb(length ? text : "", length, flags | JSON_REJECT_DUPLICATES, &problem);

    if (!value) {
        /* Jansson ends its message by quoting the input, which may be a secret. */
        const char *quote = strstr(problem.text, " near '");
        int shown = (int)(quote ? (size_t)(quote - problem.text) : strlen(problem.text));
        return fail_null(error, ERR_BAD_REQUEST, "Malformed JSON at line %d, column %d: %.*s",
                         problem.line, problem.column, shown, problem.text);
    }
    if (!nests_within(value, JSON_MAX_DEPTH))
        return fail_null(error, ERR_BAD_REQUEST, "JSON nests deeper than the limit of %d levels",
                         JSON_MAX_DEPTH);
    *used = (size_t)problem.position;
    return g_steal_pointer(&value);
}

json_t *json_parse(const char *text, size_t length, GError **error)
{
    size_t used;

    return parse(text, length, 0, &used, error);
}

json_t *json_parse_prefix(const char *text, size_t length, size_t *used, GError **error)
{
    /* Jansson counts its position in an int. */
    return parse(text, MIN(length, INT_MAX), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, used, error);
}

json_t *json_parse_bytes(GBytes *bytes, GError **error)
{
    return json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static int append_chunk(const char *chunk, size_t length, void *out)
{
    g_string_append_len(out, chunk, (gssize)length);
    return 0;
}

void json_append(GString *out, const json_t *value)
{
    if (json_dump_callback(value, append_chunk, out, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
        g_error("a JSON value could not be written");
}

char *json_text(const json_t *value)
{
    GString *out = g_string_new(NULL);

    json_append(out, value);
    return g_string_free(out, false);
}

json_t *json_string_lossy(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

static const char *const type_names[] = {
    [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "an array",  [JSON_STRING] = "a string",
    [JSON_INTEGER] = "an integer", [JSON_REAL] = "a fraction", [JSON_TRUE] = "a boolean",
    [JSON_FALSE] = "a boolean",    [JSON_NULL] = "null",
};

static const char *type_name(const json_t *value)
{
    return value ? type_names[json_typeof(value)] : "nothing";
}

/* JSON_TRUE stands for either boolean. */
static bool member_of_type(const json_t *object, const char *key, Presence presence, json_type type,
                           json_t **out, GError **error)
{
    if (!json_is_object(object))
        return fail(error, ERR_BAD_REQUEST, "Expected an object with member \"%s\", found %s", key,
                    type_name(object));

    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return presence == OPTIONAL ||
               fail(error, ERR_BAD_REQUEST, "Missing required member \"%s\"", key);
    if ((json_is_boolean(value) ? JSON_TRUE : json_typeof(value)) != type)
        return fail(error, ERR_BAD_REQUEST, "Member \"%s\" must be %s, not %s", key,
                    type_names[type], type_name(value));
    *out = value;
    return true;
}

bool member_string(const json_t *object, const char *key, Presence presence, const char **out,
                   GError **error)
{
    json_t *value = NULL;

    if (!member_of_type(object, key, presence, JSON_STRING, &value, error))
        return false;
    if (value)
        *out = json_string_value(value);
    return true;
}

bool member_int64(const json_t *object, const char *key, Presence presence, int64_t *out,
                  GError **error)
{
    json_t *value = NULL;

    if (!member_of_type(object, key, presence, JSON_INTEGER, &value, error))
        return false;
    if (value)
        *out = json_integer_value(value);
    return true;
}

bool member_int32(const json_t *object, const char *key, Presence presence, int32_t *out,
                  GError **error)
{
    json_t *value = NULL;

    if (!member_of_type(object, key, presence, JSON_INTEGER, &value, error))
        return false;
    if (!value)
        return true;

    int64_t number = json_integer_value(value);
    if (number < INT32_MIN || number > INT32_MAX)
        return fail(error, ERR_BAD_REQUEST, "Member \"%s\" must fit in 32 bits: %" PRId64, key,
                    number);
    *out = (int32_t)number;
    return true;
}

bool member_bool(const json_t *object, const char *key, Presence presence, bool *out,
                 GError **error)
{
    json_t *value = NULL;

    if (!member_of_type(object, key, presence, JSON_TRUE, &value, error))
        return false;
    if (value)
        *out = json_is_true(value);
    return true;
}

bool member_object(const json_t *object, const char *key, Presence presence, json_t **out,
                   GError **error)
{
    return member_of_type(object, key, presence, JSON_OBJECT, out, error);
}

bool member_array(const json_t *object, const char *key, Presence presence, json_t **out,
                  GError **error)
{
    return member_of_type(object, key, presence, JSON_ARRAY, out, error);
}

bool member_strings(const json_t *object, const char *key, Presence presence, json_t **out,
                    GError **error)
{
    json_t *array = NULL;
    json_t *element;
    size_t index;

    if (!member_array(object, key, presence, &array, error))
        return false;
    json_array_foreach (array, index, element)
        if (!json_is_string(element))
            return fail(error, ERR_BAD_REQUEST, "Member \"%s\" must hold only strings, not %s", key,
                        type_name(element));
    if (array)
        *out = array;
    return true;
}

json_t *member_properties(const json_t *object, const char *key, Presence presence, GError **error)
{
    json_t *given = NULL;
    if (!member_object(object, key, presence, &given, error))
        return NULL;

    g_autoptr(json_t) properties = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        if (json_is_string(value)) {
            json_object_set(properties, name, value);
        } else if (json_is_number(value) || json_is_boolean(value)) {
            /* Fifteen digits give back what was typed; the default turns 0.1 into 0.1000...01. */
            char text[32] = { 0 };
            json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
            json_object_set_new(properties, name, json_string(text));
        } else {
            return fail_null(error, ERR_BAD_REQUEST,
                             "Value of \"%s\" in \"%s\" must be a string, not %s", name, key,
                             type_name(value));
        }
    }
    return g_steal_pointer(&properties);
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_get_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
