#include "base/dotted.h"

static bool is_quote(char c)
{
    return c == '"' || c == '`';
}

/* Returns where the part ends, or NULL if its quote is not closed. */
static const char *read_part(const char *text, GString *part)
{
    if (!is_quote(*text)) {
        size_t length = strcspn(text, ".");

        g_string_append_len(part, text, (gssize)length);
        return text + length;
    }
    for (const char *next = text + 1; *next; next++) {
        if (*next == *text && *++next != *text)
            return next;
        g_string_append_c(part, *next);
    }
    return NULL;
}

json_t *dotted_parse(const char *text)
{
    g_autoptr(json_t) parts = json_array();

    do {
        g_autoptr(GString) part = g_string_new(NULL);

        text = read_part(text, part);
        if (!text || (*text && *text != '.') || part->len == 0 ||
            json_array_append_new(parts, json_string(part->str)) != 0)
            return NULL;
    } while (*text++);
    return g_steal_pointer(&parts);
}

static void append_part(GString *out, const char *part)
{
    g_autoptr(GString) text = g_string_new(part);
    const char *quote = strchr(part, '.') || is_quote(*part) ? "\"" : "";

    if (*quote)
        g_string_replace(text, "\"", "\"\"", 0);
    g_string_append_printf(out, "%s%s%s%s", out->len ? "." : "", quote, text->str, quote);
}

char *dotted_format(const json_t *parts, const char *last)
{
    GString *out = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(parts); i++)
        append_part(out, json_string_value(json_array_get(parts, i)));
    if (last)
        append_part(out, last);
    return g_string_free(out, false);
}
