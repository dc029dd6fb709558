/* `kochab ready`: the health check of a container, which then needs no other program. */
#include "base/http.h"
#include "cli/command.h"
#include "cli/data_dir.h"
#include "cli/flags.h"

#define TIMEOUT_MS (10 * SECOND_MS)

bool command_ready(int argc, char **argv, GError **error)
{
    g_autofree char *given = NULL;
    const GOptionEntry flags[] = {
        { "data-dir", 0, 0, G_OPTION_ARG_FILENAME, &given, "Ask this directory's server", "DIR" },
        { 0 },
    };
    const Usage usage = {
        "ready", NULL, "Exits with 0 if the server on this machine is ready, else 1.", { flags }
    };
    g_auto(GStrv) operands = flags_parse(&usage, argc, argv, error);
    if (!operands)
        return false;

    g_autofree char *data_dir = data_dir_path(given);
    g_autofree char *health_url = data_dir_read_health_url(data_dir, error);
    if (!health_url)
        return false;

    g_autofree char *url = g_strconcat(health_url, "/q/health/ready", NULL);
    const HttpRequest request = { .url = url, .timeout_ms = TIMEOUT_MS, .direct = true };
    g_autoptr(HttpClient) client = http_client_new();
    g_autoptr(HttpResponse) response = http_send(client, &request, error);
    return response && (response->status == 200 ||
                        fail(error, ERR_UNAVAILABLE, "%s answers %d", url, response->status));
}
