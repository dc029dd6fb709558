#include "cli/polaris/jdbc_url.h"

/* libpq takes the last of a repeated parameter, so `sslmode` comes after `ssl`. */
static const struct {
    const char *jdbc;
    const char *jdbc_value; /* NULL for any, which is then passed on */
    const char *libpq;
    const char *libpq_value;
} parameters[] = {
    { "user", NULL, "user" },
    { "password", NULL, "password" },
    { "ssl", "true", "sslmode", "verify-full" },
    { "ssl", "false", "sslmode", "prefer" },
    { "sslmode", NULL, "sslmode" },
    { "sslrootcert", NULL, "sslrootcert" },
    { "sslcert", NULL, "sslcert" },
    { "sslkey", NULL, "sslkey" },
    { "sslpassword", NULL, "sslpassword" },
    { "options", NULL, "options" },
    { "ApplicationName", NULL, "application_name" },
    { "connectTimeout", NULL, "connect_timeout" },
    { "tcpKeepAlive", "true", "keepalives", "1" },
    { "targetServerType", "primary", "target_session_attrs", "primary" },
};

static void append_parameter(GString *url, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, NULL, false);
}

static bool append_query(GString *url, const char *query, GError **error)
{
    g_autoptr(GHashTable) given = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!given)
        return fail(error, ERR_USAGE, "its parameters must be NAME=VALUE, percent-encoded");

    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        const char *value = g_hash_table_lookup(given, parameters[i].jdbc);

        if (value && g_str_equal(value, parameters[i].jdbc_value ?: value)) {
            append_parameter(url, parameters[i].libpq, parameters[i].libpq_value ?: value);
            g_hash_table_remove(given, parameters[i].jdbc);
        }
    }

    g_autofree void **left = g_hash_table_get_keys_as_array(given, NULL);
    if (!*left)
        return true;

    /* What follows a password may be the rest of it, after an ampersand. */
    const char *password = strstr(query, "password=");
    if (password && !g_strstr_len(query, password - query, *left))
        return fail(error, ERR_USAGE,
                    "Kochab does not honour a parameter after its password; remove that, or write "
                    "the password's & as %%26");
    return fail(error, ERR_USAGE,
                "Kochab does not honour its parameter \"%s\"; remove it, or give --database a URL "
                "of libpq's instead",
                (const char *)*left);
}

char *jdbc_url_to_libpq(const char *url, const char *user, const char *password, GError **error)
{
    if (!g_str_has_prefix(url, "jdbc:postgresql://"))
        return fail_null(error, ERR_USAGE,
                         "it must look like jdbc:postgresql://HOST:PORT/NAME; without it, Kochab "
                         "keeps its state in SQLite");

    g_auto(GStrv) parts = g_strsplit(url + strlen("jdbc:"), "?", 2);
    g_autoptr(GString) result = g_string_new(parts[0]);
    append_parameter(result, "user", user);
    append_parameter(result, "password", password);
    if (parts[1] && !append_query(result, parts[1], error))
        return NULL;
    return g_string_free(g_steal_pointer(&result), false);
}
