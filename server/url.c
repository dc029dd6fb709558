#include "server/url.h"

char *url_decode(const char *text, size_t length, bool plus_is_space, GError **error)
{
    g_autofree char *encoded = g_strndup(text, length);
    if (plus_is_space)
        g_strdelimit(encoded, "+", ' ');

    /* The text is not quoted back: it may be a secret. */
    g_autofree char *decoded = g_uri_unescape_string(encoded, NULL);
    if (!decoded || strlen(encoded) != length || !g_utf8_validate(decoded, -1, NULL))
        return fail_null(
            error, ERR_BAD_REQUEST,
            "The URL or form holds a malformed percent escape, a NUL or invalid UTF-8");
    return g_steal_pointer(&decoded);
}

static bool add_field(json_t *form, const char *field, size_t length, GError **error)
{
    const char *equals = memchr(field, '=', length);
    size_t name_length = equals ? (size_t)(equals - field) : length;
    size_t value_start = equals ? name_length + 1 : length;
    g_autofree char *name = url_decode(field, name_length, true, error);
    g_autofree char *value =
        name ? url_decode(field + value_start, length - value_start, true, error) : NULL;

    if (!value)
        return false;
    if (json_object_get(form, name))
        return fail(error, ERR_BAD_REQUEST, "Parameter %.100s is given twice", name);
    json_object_set_new(form, name, json_string(value));
    return true;
}

json_t *url_parse_form(const char *text, size_t length, GError **error)
{
    g_autoptr(json_t) form = json_object();

    for (size_t start = 0; start < length;) {
        const char *ampersand = memchr(text + start, '&', length - start);
        size_t end = ampersand ? (size_t)(ampersand - text) : length;

        if (end > start && !add_field(form, text + start, end - start, error))
            return NULL;
        start = end + 1;
    }
    return g_steal_pointer(&form);
}

/* With a NULL `captures` it only compares, and so allocates nothing. */
static bool walk(const char *pattern, const char *path, json_t *captures)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }

        size_t name_length = strcspn(pattern, "}") - 1;
        size_t length = strcspn(path, "/");
        if (!*path)
            return false;
        if (captures) {
            g_autofree char *name = g_strndup(pattern + 1, name_length);
            json_object_set_new(captures, name, json_stringn(path, length));
        }
        pattern += name_length + 2;
        path += length;
    }
    /* Polaris accepts a slash at the end. */
    return !*path || g_str_equal(path, "/");
}

json_t *url_match(const char *pattern, const char *path)
{
    if (!walk(pattern, path, NULL))
        return NULL;

    json_t *captures = json_object();
    walk(pattern, path, captures);
    return captures;
}
