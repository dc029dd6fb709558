/* The route that lets `kochab import` show a true plan. */
#include "catalog/admin/rehearsal.h"
#include "server/route.h"

static Reply *rehearse(Request *request, GError **error)
{
    return reply_json(200, catalogs_rehearse(&request->call, request->json, error));
}

static const Route routes[] = {
    { "POST", "/v1/catalog-rehearsal", "REHEARSE_CATALOGS", rehearse, ROUTE_JSON },
    { 0 },
};

const Api rehearsal_api = { KOCHAB_BASE, true, routes };
