#include "base/name_rules.h"

#define MAX_NAME_CHARACTERS 256
#define MAX_NAMESPACE_BYTES 1024
#define MAX_NAMESPACE_LEVELS 32
#define RESERVED_PREFIX "system$"

static bool has_control_character(const char *name)
{
    for (const char *c = name; *c; c = g_utf8_next_char(c))
        if (g_unichar_iscntrl(g_utf8_get_char(c)))
            return true;
    return false;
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
    if (has_control_character(name))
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

static const char *managed_name_fault(const char *name)
{
    if (!*name || g_utf8_strlen(name, -1) > MAX_NAME_CHARACTERS)
        return "have 1 to " G_STRINGIFY(MAX_NAME_CHARACTERS) " characters";
    if (g_ascii_strncasecmp(name + strspn(name, " "), RESERVED_PREFIX, strlen(RESERVED_PREFIX)) ==
        0)
        return "not start with " RESERVED_PREFIX;
    if (has_control_character(name))
        return "hold no control character";
    return NULL;
}

bool managed_name_check(const char *name, GError **error)
{
    const char *fault = managed_name_fault(name);

    return !fault ||
           fail(error, ERR_BAD_REQUEST, "Invalid value: name \"%.300s\" must %s", name, fault);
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
