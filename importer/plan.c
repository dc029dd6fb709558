#include "importer/plan.h"

#include "importer/compare.h"
#include "importer/layout.h"
#include "importer/read_server.h"
#include "importer/rehearsal.h"

/* Reads the catalogs that the source has too, and all principals. */
static Inventory *read_target(Remote *remote, const Inventory *source, CountProgress *progress,
                              GError **error)
{
    g_autoptr(Inventory) target = inventory_new(progress);
    g_autoptr(json_t) catalogs = read_catalog_list(remote, error);
    size_t index;
    json_t *catalog;
    if (!catalogs)
        return NULL;

    json_array_foreach (catalogs, index, catalog)
        if (inventory_catalog(source, json_get_string(catalog, "name")))
            read_catalog(remote, catalog, json_get_string(catalog, "name"), target);
    read_principals(remote, target);
    if (!remote_check(remote, error))
        return NULL;
    if (inventory_is_full(target))
        return fail_null(error, ERR_TOO_LARGE, "it holds over %d things", INVENTORY_MAX_ITEMS);

    for (guint i = 0; i < target->items->len; i++) {
        const Item *item = target->items->pdata[i];

        if (item->at.kind == ITEM_GAP)
            return fail_null(error, ERR_IO, "%s: %s", item->label, item->reason);
    }
    return g_steal_pointer(&target);
}

static bool is_reachable(const Location *folder)
{
    return location_is_local(folder) || location_is_s3(folder);
}

static void decide(Item *item, const Inventory *target, const Secrets *secrets)
{
    const Item *existing = inventory_find(target, item->key);

    if (item->action == ACTION_SKIP || item->at.kind == ITEM_CATALOG)
        return;
    if (item->pointer && !is_reachable(item->pointer->file))
        item_decide(item, ACTION_SKIP, "Kochab has no %s:// storage", item->pointer->file->scheme);
    else if (existing)
        compare_item(item, existing, secrets);
}

static bool is_role(const Item *item)
{
    return item && (item->at.kind == ITEM_PRINCIPAL_ROLE || item->at.kind == ITEM_CATALOG_ROLE);
}

/* A principal that only shares its name with the source's is a stranger too. */
static bool is_extra(const Item *link, const Inventory *source)
{
    const Item *other = inventory_find(source, link->other);

    return (link->at.kind == ITEM_GRANT || link->at.kind == ITEM_ASSIGNMENT) &&
           (!inventory_find(source, link->key) ||
            (other && other->at.kind == ITEM_PRINCIPAL && other->action == ACTION_SKIP));
}

/*
 * Names the grants and members that a role of the source has only at the target. Adding to such a
 * role would give someone access that they have on neither side, so nothing is added to it. The
 * built-in roles can give themselves anything already.
 */
static void guard_shared_roles(Inventory *source, const Inventory *target)
{
    g_autoptr(json_t) shared = json_object();

    for (guint i = 0; i < target->items->len; i++) {
        const Item *link = target->items->pdata[i];
        const char *ends[] = { link->parent, link->other };
        bool extra = is_extra(link, source);

        for (size_t end = 0; extra && end < G_N_ELEMENTS(ends); end++) {
            const Item *role = inventory_find(source, ends[end]);
            if (!is_role(role) || (item_is_built_in(role) && !role->body))
                continue;

            if (!inventory_find(source, link->key))
                item_decide(inventory_mention(source, link), ACTION_EXTRA,
                            "only the target has it");
            if (!item_is_built_in(role))
                json_object_set_new(shared, role->key, json_string(link->label));
        }
    }
    for (guint i = 0; i < source->items->len; i++) {
        Item *link = source->items->pdata[i];
        const char *extra =
            link->other && link->action == ACTION_CREATE
                ? json_get_string(shared, link->parent) ?: json_get_string(shared, link->other)
                : NULL;

        if (extra)
            item_decide(link, ACTION_SKIP, "it would widen access, as only the target has the %s",
                        extra);
    }
}

bool plan_block(const Inventory *source, Item *item)
{
    const char *keys[] = { item->parent, item->other };

    for (size_t i = 0; item->action <= ACTION_UPDATE && i < G_N_ELEMENTS(keys); i++) {
        const Item *needed = inventory_find(source, keys[i]);

        if (keys[i] && !needed) {
            item_decide(item, ACTION_SKIP, "the source did not list what it refers to");
            return true;
        }
        if (needed && needed->action == ACTION_SKIP) {
            item_decide(item, ACTION_SKIP, "it needs %s", needed->label);
            item->blocked = true;
            return true;
        }
    }
    return false;
}

bool plan_make(Inventory *source, Remote *target, const Secrets *secrets, const json_t *s3_settings,
               CountProgress *progress, GError **error)
{
    g_autoptr(Inventory) theirs = read_target(target, source, progress, error);
    if (!theirs) {
        g_prefix_error(error, "cannot read the target: ");
        return false;
    }

    g_autoptr(GPtrArray) catalogs = g_ptr_array_new();
    for (guint i = 0; i < source->items->len; i++) {
        Item *item = source->items->pdata[i];

        if (item->at.kind != ITEM_CATALOG)
            continue;
        g_ptr_array_add(catalogs, item);
        if (!inventory_find(theirs, item->key))
            inventory_add_admin_role(theirs, item->at.catalog);
    }
    for (guint i = 0; i < source->items->len; i++)
        decide(source->items->pdata[i], theirs, secrets);
    for (guint i = 0; i < catalogs->len; i++)
        if (((Item *)catalogs->pdata[i])->action != ACTION_SKIP)
            layout_plan(catalogs->pdata[i], theirs, s3_settings);
    if (!rehearse_catalogs(target, catalogs, error))
        return false;

    guard_shared_roles(source, theirs);
    for (guint i = 0; i < source->items->len; i++)
        plan_block(source, source->items->pdata[i]);
    return true;
}
