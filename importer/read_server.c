#include "importer/read_server.h"

#include "importer/read_contents.h"

static json_t *list_named(Remote *remote, const char *path, const char *member, GError **error)
{
    g_autoptr(json_t) answer = remote_call(remote, REMOTE_MANAGEMENT, "GET", path, NULL, error);
    json_t *entries = NULL;
    if (!answer || !member_array(answer, member, REQUIRED, &entries, error))
        return NULL;

    const char *name = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!member_string(json_array_get(entries, i), "name", REQUIRED, &name, error))
            return NULL;
    return json_incref(entries);
}

json_t *read_catalog_list(Remote *remote, GError **error)
{
    return list_named(remote, "catalogs", "catalogs", error);
}

static json_t *list_or_gap(Remote *remote, const char *path, const char *member,
                           const Address *owner, Inventory *inventory)
{
    g_autoptr(GError) error = NULL;
    json_t *entries = list_named(remote, path, member, &error);

    if (!entries)
        inventory_add_gap(inventory, strrchr(path, '/') ? strrchr(path, '/') + 1 : path, owner,
                          error);
    return entries;
}

/* The entity is the request that creates it, once its server's own bookkeeping is gone. */
static Item *add_entity(Inventory *inventory, const Address *at, const json_t *entity)
{
    json_t *body = json_deep_copy(entity);

    json_object_del(body, "createTimestamp");
    json_object_del(body, "lastUpdateTimestamp");
    json_object_del(body, "entityVersion");
    json_object_set_new(body, "name", json_string(at->name ?: at->catalog));

    Item *item = inventory_add(inventory, at, body);
    item->version = json_get_int(entity, "entityVersion");
    return item;
}

static void read_members(Remote *remote, const Address *role, const char *role_path,
                         Inventory *inventory)
{
    bool of_catalog = role->kind == ITEM_CATALOG_ROLE;
    g_autofree char *path =
        remote_path(role_path, of_catalog ? "principal-roles" : "principals", NULL);
    g_autoptr(json_t) members =
        list_or_gap(remote, path, of_catalog ? "roles" : "principals", role, inventory);
    size_t index;
    json_t *entry;

    json_array_foreach (members, index, entry) {
        const Address member = { of_catalog ? ITEM_PRINCIPAL_ROLE : ITEM_PRINCIPAL,
                                 .name = json_get_string(entry, "name") };

        inventory_link(inventory, ITEM_ASSIGNMENT, role, &member,
                       json_pack("{ss}", "member", member.name));
    }
}

static bool read_securable(const json_t *grant, Address *at, GError **error)
{
    static const ItemKind kinds[] = { ITEM_CATALOG, ITEM_NAMESPACE, ITEM_TABLE, ITEM_VIEW,
                                      ITEM_POLICY };
    const char *type = NULL;
    const char *privilege = NULL;
    if (!member_string(grant, "type", REQUIRED, &type, error) ||
        !member_string(grant, "privilege", REQUIRED, &privilege, error))
        return false;

    g_autofree char *name_key = g_strconcat(type, "Name", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_str_equal(type, item_kind_name(kinds[i])))
            continue;
        at->kind = kinds[i];
        return at->kind == ITEM_CATALOG ||
               (member_strings(grant, "namespace", REQUIRED, &at->namespace, error) &&
                (at->kind == ITEM_NAMESPACE ||
                 member_string(grant, name_key, REQUIRED, &at->name, error)));
    }
    return fail(error, ERR_UNSUPPORTED, "%s is granted on a %s, which Kochab does not have",
                privilege, type);
}

static void read_grants(Remote *remote, const Address *role, const char *role_path,
                        Inventory *inventory)
{
    g_autofree char *path = remote_path(role_path, "grants", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) grants = remote_list(remote, REMOTE_MANAGEMENT, path, "grants", &error);
    size_t index;
    json_t *grant;

    json_array_foreach (grants, index, grant) {
        Address securable = { .catalog = role->catalog };

        if (read_securable(grant, &securable, error ? NULL : &error))
            inventory_link(inventory, ITEM_GRANT, role, &securable,
                           json_pack("{sO}", "grant", grant));
    }
    if (error)
        inventory_add_gap(inventory, "grants", role, error);
}

/* Reads the roles at `path`: those of `catalog`, or if that is NULL, the realm's. */
static void read_roles(Remote *remote, const char *path, const Address *catalog,
                       Inventory *inventory)
{
    g_autoptr(json_t) roles = list_or_gap(remote, path, "roles", catalog, inventory);
    size_t index;
    json_t *entry;

    json_array_foreach (roles, index, entry) {
        const Address role = { catalog ? ITEM_CATALOG_ROLE : ITEM_PRINCIPAL_ROLE,
                               catalog ? catalog->catalog : NULL, NULL,
                               json_get_string(entry, "name") };
        g_autofree char *role_path = remote_path(path, role.name, NULL);

        add_entity(inventory, &role, entry);
        read_members(remote, &role, role_path, inventory);
        if (catalog)
            read_grants(remote, &role, role_path, inventory);
    }
}

void read_catalog_roles(Remote *remote, const char *name, const char *as, Inventory *inventory)
{
    g_autofree char *path = remote_path("catalogs", name, "catalog-roles", NULL);

    read_roles(remote, path, &(Address){ ITEM_CATALOG, as }, inventory);
}

void read_catalog(Remote *remote, const json_t *catalog, const char *as, Inventory *inventory)
{
    const char *name = json_get_string(catalog, "name");
    Item *item = add_entity(inventory, &(Address){ ITEM_CATALOG, as }, catalog);

    remote_enter(remote, name);
    if (json_is_object(json_object_get(catalog, "connectionConfigInfo")))
        item_decide(item, ACTION_SKIP, "it is federated; import the catalog that it stands for");
    else
        read_contents(remote, as, true, inventory);
    read_catalog_roles(remote, name, as, inventory);
}

void read_principals(Remote *remote, Inventory *inventory)
{
    g_autoptr(json_t) principals = list_or_gap(remote, "principals", "principals", NULL, inventory);
    size_t index;
    json_t *entry;

    json_array_foreach (principals, index, entry)
        add_entity(inventory, &(Address){ ITEM_PRINCIPAL, .name = json_get_string(entry, "name") },
                   entry);
    read_roles(remote, "principal-roles", NULL, inventory);
}
