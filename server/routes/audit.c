/* Reading the audit trail. */
#include "catalog/audit/search.h"
#include "server/route.h"

static Reply *search(Request *request, GError **error)
{
    return reply_json(200, audit_search(&request->call, request->query, error));
}

static const Route routes[] = {
    { "GET", "/v1/audit", "READ_AUDIT", search },
    { 0 },
};

const Api audit_api = { KOCHAB_BASE, true, routes };
