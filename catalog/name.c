#include "catalog/name.h"

#define MAX_NAME_CHARACTERS 256
#define MAX_NAMESPACE_BYTES 1024
#define MAX_NAMESPACE_LEVELS 32

void identifier_clear(Identifier *id)
{
    g_clear_pointer(&id->namespace, g_free);
    g_clear_pointer(&id->name, g_free);
}

char *member_namespace(const json_t *object, const char *key, GError **error)
{
    json_t *levels = NULL;
    if (!member_strings(object, key, REQUIRED, &levels, error))
        return NULL;

    g_autoptr(GString) namespace = g_string_new(NULL);
    size_t index;
    json_t *level;
    json_array_foreach (levels, index, level) {
        const char *text = json_string_value(level);

        if (!*text || strstr(text, LEVEL_SEPARATOR))
            return fail_null(error, ERR_BAD_REQUEST,
                             "Entity name is invalid: a namespace level must not be empty or hold "
                             "the separator U+001F");
        g_string_append_printf(namespace, "%s%s", index ? LEVEL_SEPARATOR : "", text);
    }
    return g_string_free(g_steal_pointer(&namespace), false);
}

bool member_identifier(const json_t *object, const char *key, Identifier *id, GError **error)
{
    json_t *identifier = NULL;
    const char *name = NULL;

    if (!member_object(object, key, REQUIRED, &identifier, error) ||
        !member_string(identifier, "name", REQUIRED, &name, error))
        return false;
    id->name = g_strdup(name);
    id->namespace = member_namespace(identifier, "namespace", error);
    return id->namespace != NULL;
}

json_t *namespace_to_json(const char *namespace)
{
    g_auto(GStrv) levels = g_strsplit(namespace, LEVEL_SEPARATOR, -1);
    json_t *array = json_array();

    for (char **level = levels; *level; level++)
        json_array_append_new(array, json_string(*level));
    return array;
}

const char *namespace_last_level(const char *namespace)
{
    const char *separator = strrchr(namespace, *LEVEL_SEPARATOR);

    return separator ? separator + 1 : namespace;
}

json_t *id_to_json(int64_t id)
{
    return json_sprintf("%" PRId64, id);
}

char *namespace_parent(const char *namespace)
{
    const char *last = namespace_last_level(namespace);

    return g_strndup(namespace, last == namespace ? 0 : (size_t)(last - namespace - 1));
}

char *dotted_name(const char *namespace, const char *name)
{
    char *joined = g_strconcat(namespace, name && *namespace ? "." : "", name, NULL);

    return g_strdelimit(joined, LEVEL_SEPARATOR, '.');
}

/* Polaris's rules. They keep a name usable as a path segment, in a URL and in storage. */
static const char *name_fault(const char *name)
{
    if (!*name)
        return "it is empty";
    if (g_str_equal(name, ".") || g_str_equal(name, ".."))
        return "it is a dot segment";
    if (g_utf8_strlen(name, -1) > MAX_NAME_CHARACTERS)
        return "it is longer than " G_STRINGIFY(MAX_NAME_CHARACTERS) " characters";
    if (strpbrk(name, "/\\:*?\"<>|#+`"))
        return "it holds one of / \\ : * ? \" < > | # + `";
    for (const char *c = name; *c; c = g_utf8_next_char(c))
        if (g_unichar_iscntrl(g_utf8_get_char(c)))
            return "it holds a control character";
    if (g_unichar_isspace(g_utf8_get_char(name)) ||
        g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(name + strlen(name)))))
        return "it starts or ends with whitespace";
    return NULL;
}

bool name_check(const char *name, GError **error)
{
    const char *fault = name_fault(name);

    return !fault ||
           fail(error, ERR_BAD_REQUEST, "Entity name \"%.300s\" is invalid: %s", name, fault);
}

bool namespace_check(const char *namespace, GError **error)
{
    if (strlen(namespace) > MAX_NAMESPACE_BYTES)
        return fail(error, ERR_BAD_REQUEST, "The namespace is longer than %d bytes",
                    MAX_NAMESPACE_BYTES);

    g_auto(GStrv) levels = g_strsplit(namespace, LEVEL_SEPARATOR, -1);
    if (!*levels || g_strv_length(levels) > MAX_NAMESPACE_LEVELS)
        return fail(error, ERR_BAD_REQUEST, "A namespace has 1 to %d levels", MAX_NAMESPACE_LEVELS);
    for (char **level = levels; *level; level++)
        if (!name_check(*level, error))
            return false;
    return true;
}

bool property_check(const char *key, GError **error)
{
    return !g_str_has_prefix(key, "polaris.") ||
           fail(error, ERR_ILLEGAL_ARGUMENT, "Property '%s' matches reserved prefix 'polaris.'",
                key);
}

bool properties_check(const json_t *properties, GError **error)
{
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)properties, key, value)
        if (!property_check(key, error))
            return false;
    return true;
}
