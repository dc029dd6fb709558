#include "importer/apply.h"

#include "importer/compare.h"

static bool send_change(Remote *target, RemoteApi api, const char *method, const char *path,
                        const json_t *body, GError **error)
{
    g_autoptr(json_t) answer = remote_call(target, api, method, path, body, error);

    return answer != NULL;
}

static bool manage(Remote *target, const char *method, const char *path, const json_t *body,
                   GError **error)
{
    return send_change(target, REMOTE_MANAGEMENT, method, path, body, error);
}

static bool apply_catalog(Remote *target, const Item *item, GError **error)
{
    g_autofree char *path = remote_path("catalogs", item->at.catalog, NULL);

    return item->action == ACTION_CREATE ? manage(target, "POST", "catalogs", item->request, error)
                                         : manage(target, "PUT", path, item->request, error);
}

/* A namespace, what it holds, or an attachment. */
static bool apply_content(Remote *target, const Item *item, GError **error)
{
    static const struct {
        RemoteApi api;
        const char *route;
    } below_namespace[ITEM_KIND_COUNT] = {
        [ITEM_NAMESPACE] = { REMOTE_ICEBERG, "properties" },
        [ITEM_TABLE] = { REMOTE_ICEBERG, "register" },
        [ITEM_VIEW] = { REMOTE_ICEBERG, "register-view" },
        [ITEM_GENERIC_TABLE] = { REMOTE_POLARIS, "generic-tables" },
        [ITEM_POLICY] = { REMOTE_POLARIS, "policies" },
        [ITEM_ATTACHMENT] = { REMOTE_POLARIS, "policies" },
    };
    ItemKind kind = item->at.kind;

    remote_enter(target, item->at.catalog);
    if (kind == ITEM_NAMESPACE && item->action == ACTION_CREATE)
        return send_change(target, REMOTE_ICEBERG, "POST", "namespaces", item->body, error);

    g_autofree char *namespace = remote_namespace_path(target, item->at.namespace, error);
    if (!namespace)
        return false;

    bool attaches = kind == ITEM_ATTACHMENT;
    g_autofree char *path = remote_path(namespace, below_namespace[kind].route,
                                        attaches ? item->at.name : NULL, "mappings", NULL);
    g_autoptr(json_t) registration =
        item->pointer
            ? json_pack("{ss ss}", "name", item->at.name, "metadata-location", item->pointer->text)
            : NULL;
    return send_change(target, below_namespace[kind].api, attaches ? "PUT" : "POST", path,
                       item->request ?: registration ?: item->body, error);
}

/* The secret that creating it yields is thrown away, so losing that answer loses nothing. */
static bool apply_principal(Remote *target, const Item *item, Secrets *secrets, GError **error)
{
    const char *client_id = principal_client_id(item);
    const char *secret = secrets_provide(secrets, item->at.name, client_id, error);
    if (!secret ||
        (item->action == ACTION_CREATE && !manage(target, "POST", "principals", item->body, error)))
        return false;

    g_autofree char *path = remote_path("principals", item->at.name, "reset", NULL);
    g_autoptr(json_t) body = json_pack("{ss ss}", "clientId", client_id, "clientSecret", secret);
    return manage(target, "POST", path, body, error);
}

static bool apply_assignment(Remote *target, const Item *item, GError **error)
{
    const char *member = json_get_string(item->body, "member");
    g_autoptr(json_t) role = json_pack("{ss}", "name", item->at.name);
    g_autofree char *path =
        item->at.catalog
            ? remote_path("principal-roles", member, "catalog-roles", item->at.catalog, NULL)
            : remote_path("principals", member, "principal-roles", NULL);

    return manage(target, "PUT", path, role, error);
}

/* A catalog role, or a grant to one. */
static bool apply_in_roles(Remote *target, const Item *item, GError **error)
{
    bool grants = item->at.kind == ITEM_GRANT;
    g_autofree char *path = remote_path("catalogs", item->at.catalog, "catalog-roles",
                                        grants ? item->at.name : NULL, "grants", NULL);

    return manage(target, grants ? "PUT" : "POST", path, item->body, error);
}

bool apply_item(Remote *target, const Item *item, Secrets *secrets, GError **error)
{
    switch (item->at.kind) {
    case ITEM_CATALOG:
        return apply_catalog(target, item, error);
    case ITEM_PRINCIPAL:
        return apply_principal(target, item, secrets, error);
    case ITEM_PRINCIPAL_ROLE:
        return manage(target, "POST", "principal-roles", item->body, error);
    case ITEM_CATALOG_ROLE:
    case ITEM_GRANT:
        return apply_in_roles(target, item, error);
    case ITEM_ASSIGNMENT:
        return apply_assignment(target, item, error);
    default:
        return apply_content(target, item, error);
    }
}
