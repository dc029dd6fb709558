#include "server/health.h"

#include "base/log.h"
#include "base/metrics.h"

static Reply *report(bool up, json_t *checks)
{
    return reply_json(up ? 200 : 503,
                      json_pack("{s:s, s:o}", "status", up ? "UP" : "DOWN", "checks", checks));
}

Reply *health_answer(const Service *service, const char *path, bool stopping)
{
    g_autoptr(GError) error = NULL;

    if (g_str_equal(path, "/q/health/live"))
        return report(true, json_array());
    if (!g_str_equal(path, "/q/health") && !g_str_equal(path, "/q/health/ready")) {
        fail(&error, ERR_NOT_FOUND,
             "This port serves /q/health, /q/health/live, /q/health/ready and /q/metrics");
        return reply_error(error);
    }

    bool database = service_is_ready(service, &error);
    if (!database)
        log_warning("Not ready: %s", error->message);
    return report(database && !stopping, json_pack("[{s:s, s:s}]", "name", "Database", "status",
                                                   database ? "UP" : "DOWN"));
}

Reply *health_metrics(const RouteMetrics *routes, Connections *connections)
{
    GString *text = g_string_new(NULL);
    Reply *reply = reply_new(MHD_HTTP_OK);

    route_metrics_print(routes, text);
    connections_print_metrics(connections, text);
    metrics_print(text);
    reply->type = "text/plain; version=0.0.4; charset=utf-8";
    g_ptr_array_add(reply->parts, g_string_free_to_bytes(text));
    return reply;
}
