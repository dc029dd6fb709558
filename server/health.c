#include "server/health.h"

#include "base/log.h"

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
             "This port serves /q/health, /q/health/live and /q/health/ready");
        return reply_error(error);
    }

    bool database = service_is_ready(service, &error);
    if (!database)
        log_warning("Not ready: %s", error->message);
    return report(database && !stopping, json_pack("[{s:s, s:s}]", "name", "Database", "status",
                                                   database ? "UP" : "DOWN"));
}
