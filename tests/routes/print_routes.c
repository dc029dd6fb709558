/* Prints every route table as one JSON array, for tests/support/routes.py. */
#include <stdio.h>

#include "base/json.h"
#include "server/route.h"

static json_t *describe(const Api *api, const Route *route)
{
    return json_pack("{ss ss ss ss sb sb sb}", "base", api->base, "method", route->method,
                     "pattern", route->pattern, "operation", route->operation, "json",
                     route->flags & ROUTE_JSON, "idempotent", route->flags & ROUTE_IDEMPOTENT,
                     "public", route->flags & ROUTE_PUBLIC);
}

int main(void)
{
    g_autoptr(json_t) routes = json_array();

    for (const Api *const *api = apis; *api; api++)
        for (const Route *route = (*api)->routes; route->method; route++)
            json_array_append_new(routes, describe(*api, route));
    return json_dumpf(routes, stdout, 0) != 0;
}
