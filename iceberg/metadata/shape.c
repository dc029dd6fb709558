#include "iceberg/metadata/shape.h"

static bool check_integers(const json_t *array, const Shape *member, GError **error)
{
    int bits = member->type == SHAPE_INT32S ? 32 : 64;
    size_t index;
    json_t *element;

    json_array_foreach (array, index, element) {
        int64_t number = json_integer_value(element);
        if (!json_is_integer(element) || (bits == 32 && (number < INT32_MIN || number > INT32_MAX)))
            return fail(error, ERR_BAD_REQUEST, "Member \"%s\" must hold only %d-bit integers",
                        member->key, bits);
    }
    return true;
}

static bool check_string_map(json_t *map, const Shape *member, GError **error)
{
    const char *key;
    json_t *value;

    json_object_foreach (map, key, value)
        if (!json_is_string(value))
            return fail(error, ERR_BAD_REQUEST, "Value of \"%s\" in \"%s\" must be a string", key,
                        member->key);
    return true;
}

static bool check_elements(const json_t *array, const Shape *shape, GError **error)
{
    size_t index;
    json_t *element;

    json_array_foreach (array, index, element)
        if (!shape_check(element, shape, error))
            return false;
    return true;
}

static bool check_member(const json_t *object, const Shape *member, GError **error)
{
    const char *key = member->key;
    Presence presence = member->presence;
    json_t *value = NULL;

    switch (member->type) {
    case SHAPE_ANY:
        return presence == OPTIONAL || json_object_get(object, key) ||
               fail(error, ERR_BAD_REQUEST, "Missing required member \"%s\"", key);
    case SHAPE_BOOL:
        return member_bool(object, key, presence, &(bool){ false }, error);
    case SHAPE_INT32:
        return member_int32(object, key, presence, &(int32_t){ 0 }, error);
    case SHAPE_INT64:
        return member_int64(object, key, presence, &(int64_t){ 0 }, error);
    case SHAPE_STRING:
        return member_string(object, key, presence, &(const char *){ NULL }, error);
    case SHAPE_OBJECT:
        return member_object(object, key, presence, &value, error);
    case SHAPE_STRING_MAP:
        return member_object(object, key, presence, &value, error) &&
               check_string_map(value, member, error);
    case SHAPE_ARRAY:
        return member_array(object, key, presence, &value, error) &&
               (!member->elements || check_elements(value, member->elements, error));
    case SHAPE_INT32S:
    case SHAPE_INT64S:
        return member_array(object, key, presence, &value, error) &&
               check_integers(value, member, error);
    case SHAPE_STRINGS:
        return member_strings(object, key, presence, &value, error);
    }
    g_assert_not_reached();
}

bool shape_check(const json_t *object, const Shape *shape, GError **error)
{
    for (const Shape *member = shape; member->key; member++)
        if (!check_member(object, member, error))
            return false;
    return true;
}

static json_t *copy_object(const json_t *object, const Shape *shape);

static json_t *copy_elements(const json_t *array, const Shape *shape)
{
    json_t *copy = json_array();
    size_t index;
    json_t *element;

    json_array_foreach (array, index, element)
        json_array_append_new(copy, copy_object(element, shape));
    return copy;
}

static json_t *copy_object(const json_t *object, const Shape *shape)
{
    json_t *copy = json_object();

    for (const Shape *member = shape; member->key; member++) {
        json_t *value = json_object_get(object, member->key);
        if (!value || json_is_null(value))
            continue;
        json_object_set_new(copy, member->key,
                            member->elements ? copy_elements(value, member->elements)
                                             : json_incref(value));
    }
    return copy;
}

json_t *shape_read(const json_t *object, const Shape *shape, GError **error)
{
    return shape_check(object, shape, error) ? copy_object(object, shape) : NULL;
}

bool shape_refuse_nulls(const json_t *object, const char *const *keys, GError **error)
{
    for (const char *const *key = keys; *key; key++)
        if (json_is_null(json_object_get(object, *key)))
            return fail(error, ERR_BAD_REQUEST, "Member \"%s\" must not be null", *key);
    return true;
}

bool shape_check_lengths(const json_t *value, GError **error)
{
    const char *key;
    size_t index;
    json_t *child;

    if (json_string_length(value) > MAX_STRING_BYTES)
        return fail(error, ERR_BAD_REQUEST, "A string is over the limit of %d bytes",
                    MAX_STRING_BYTES);
    json_object_foreach ((json_t *)value, key, child) {
        if (strlen(key) > MAX_NAME_BYTES)
            return fail(error, ERR_BAD_REQUEST, "A key is over the limit of %d bytes",
                        MAX_NAME_BYTES);
        if (!shape_check_lengths(child, error))
            return false;
    }
    json_array_foreach (value, index, child)
        if (!shape_check_lengths(child, error))
            return false;
    return true;
}
