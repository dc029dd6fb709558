#include "cli/connection.h"

#include "base/log.h"
#include "cli/data_dir.h"
#include "cli/root_credentials.h"

void connection_clear(Connection *connection)
{
    g_clear_pointer(&connection->uri, g_free);
    g_clear_pointer(&connection->credential, g_free);
    g_clear_pointer(&connection->token, g_free);
    g_clear_pointer(&connection->warehouse, g_free);
    g_clear_pointer(&connection->ca_file, g_free);
    g_clear_pointer(&connection->data_dir, g_free);
}

GOptionEntry *connection_flags(Connection *connection)
{
    const GOptionEntry flags[] = {
        { "uri", 0, 0, G_OPTION_ARG_FILENAME, &connection->uri,
          "The catalog, as in http://HOST:PORT/api/catalog", "URI" },
        { "credential", 0, 0, G_OPTION_ARG_FILENAME, &connection->credential,
          "Sign in with this client id and secret", "ID:SECRET" },
        { "warehouse", 0, 0, G_OPTION_ARG_FILENAME, &connection->warehouse,
          "The catalog's name on the server", "CATALOG" },
        { "ca-cert", 0, 0, G_OPTION_ARG_FILENAME, &connection->ca_file,
          "Trust this certificate for an https URI", "FILE" },
        { "data-dir", 0, 0, G_OPTION_ARG_FILENAME, &connection->data_dir,
          "Without --uri, use this directory's server, as root", "DIR" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &connection->json, "Print JSON" },
        { 0 },
    };

    return g_memdup2(flags, sizeof flags);
}

static bool check_text(const char *flag, const char *value, GError **error)
{
    g_autofree char *safe = value ? printable(value) : NULL;

    return g_strcmp0(safe, value) == 0 ||
           fail(error, ERR_USAGE, "%s holds a control character or is not UTF-8", flag);
}

static bool check_given(Connection *connection, GError **error)
{
    if (!check_text("--uri", connection->uri, error) ||
        !check_text("--credential", connection->credential, error) ||
        !check_text("--warehouse", connection->warehouse, error))
        return false;
    if (connection->credential && connection->token)
        return fail(error, ERR_USAGE, "give --credential or --token, not both");
    if (connection->credential && !strchr(connection->credential, ':'))
        return fail(error, ERR_USAGE, "--credential must be ID:SECRET");
    if (!connection->uri)
        return true;

    const char *scheme = g_uri_peek_scheme(connection->uri);
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return fail(error, ERR_USAGE, "--uri must look like http://HOST:PORT/api/catalog");
    for (char *last = strchr(connection->uri, '\0') - 1; *last == '/'; last--)
        *last = '\0';
    return true;
}

bool connection_complete(Connection *connection, GError **error)
{
    if (!check_given(connection, error))
        return false;

    g_autofree char *data_dir = data_dir_path(connection->data_dir);
    g_autofree char *own_uri = data_dir_read_uri(data_dir, connection->uri ? NULL : error);
    if (!connection->uri)
        connection->uri = g_strdup(own_uri);
    if (!connection->uri)
        return false;
    if (g_strcmp0(connection->uri, own_uri) != 0)
        return true;
    if (!connection->ca_file && g_str_has_prefix(own_uri, "https:"))
        connection->ca_file = g_build_filename(data_dir, CERTIFICATE_FILE, NULL);
    if (connection->credential || connection->token)
        return true;

    g_auto(RootCredential) root = { 0 };
    if (!root_credential_find(data_dir, NULL, &root, error))
        return false;
    if (!root.secret)
        return fail(error, ERR_USAGE, "%s does not hold root's secret; give --credential ID:SECRET",
                    data_dir);
    connection->credential = g_strconcat(root.client_id, ":", root.secret, NULL);
    return true;
}
