#include "catalog/paging.h"

json_t *page_key_token(const PageKey *key)
{
    return json_sprintf("%" PRId64 "_%" PRId64, key->ms, key->id);
}

bool page_key_read(const char *token, PageKey *key, GError **error)
{
    *key = (PageKey){ INT64_MAX, -1 };
    if (!token)
        return true;

    g_auto(GStrv) parts = g_strsplit(token, "_", 2);
    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_signed(parts[0], 10, INT64_MIN, INT64_MAX, &key->ms, NULL) &&
            g_ascii_string_to_signed(parts[1], 10, INT64_MIN, INT64_MAX, &key->id, NULL)) ||
           fail(error, ERR_BAD_REQUEST, "pageToken is not one that this server gave");
}
