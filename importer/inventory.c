#include "importer/inventory.h"

static const struct {
    const char *name;
    const char *built_in;
} item_kinds[ITEM_KIND_COUNT] = {
    [ITEM_CATALOG] = { "catalog" },
    [ITEM_NAMESPACE] = { "namespace" },
    [ITEM_TABLE] = { "table" },
    [ITEM_VIEW] = { "view" },
    [ITEM_GENERIC_TABLE] = { "generic table" },
    [ITEM_POLICY] = { "policy" },
    [ITEM_PRINCIPAL] = { "principal", "root" },
    [ITEM_PRINCIPAL_ROLE] = { "principal role", "service_admin" },
    [ITEM_CATALOG_ROLE] = { "catalog role", "catalog_admin" },
    [ITEM_ATTACHMENT] = { "attachment" },
    [ITEM_GRANT] = { "grant" },
    [ITEM_ASSIGNMENT] = { "assignment" },
    [ITEM_GAP] = { "list" },
};

const char *item_kind_name(ItemKind kind)
{
    return item_kinds[kind].name;
}

const char *action_name(Action action)
{
    static const char *const names[ACTION_COUNT] = { "create", "update", "present",
                                                     "keep",   "extra",  "skip" };

    return names[action];
}

bool item_is_built_in(const Item *item)
{
    const char *name = item_kinds[item->at.kind].built_in;

    return name && g_str_equal(name, item->at.name);
}

void item_decide(Item *item, Action action, const char *reason_format, ...)
{
    va_list args;
    va_start(args, reason_format);
    char *reason = g_strdup_vprintf(reason_format, args);
    va_end(args);

    g_free(item->reason);
    item->reason = reason;
    item->action = action;
}

json_t *namespace_start(const json_t *levels, size_t count)
{
    json_t *start = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append(start, json_array_get(levels, i));
    return start;
}

char *namespace_join(const json_t *levels, const char *separator)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(levels); i++)
        g_string_append_printf(text, "%s%s", i ? separator : "",
                               json_string_value(json_array_get(levels, i)));
    return g_string_free(text, false);
}

static char *key_of(const Address *at)
{
    /* Tables, views and generic tables share one set of names. */
    ItemKind class =
        at->kind == ITEM_VIEW || at->kind == ITEM_GENERIC_TABLE ? ITEM_TABLE : at->kind;
    g_autoptr(json_t) parts =
        json_pack("[i s? O? s?]", class, at->catalog, at->namespace, at->name);

    return json_text(parts);
}

static char *parent_key_of(const Address *at)
{
    if (!at->catalog || at->kind == ITEM_CATALOG)
        return NULL;

    size_t depth = json_array_size(at->namespace) - (at->kind == ITEM_NAMESPACE);
    g_autoptr(json_t) namespace = depth ? namespace_start(at->namespace, depth) : NULL;
    return key_of(&(Address){ depth ? ITEM_NAMESPACE : ITEM_CATALOG, at->catalog, namespace });
}

static char *label_of(const Address *at)
{
    g_autofree char *namespace = namespace_join(at->namespace, ".");

    return g_strconcat(item_kind_name(at->kind), " ", at->catalog ?: "", at->namespace ? "." : "",
                       namespace, at->catalog && at->name ? "." : "", at->name, NULL);
}

static void item_free(void *data)
{
    Item *item = data;

    g_free((char *)item->at.catalog);
    json_decref(item->at.namespace);
    g_free((char *)item->at.name);
    g_free(item->key);
    g_free(item->label);
    g_free(item->parent);
    g_free(item->other);
    json_decref(item->body);
    g_clear_pointer(&item->pointer, pointer_free);
    g_clear_pointer(&item->contents, g_ptr_array_unref);
    g_free(item->reason);
    json_decref(item->request);
    g_free(item);
}

Inventory *inventory_new(CountProgress *progress)
{
    Inventory *inventory = g_new(Inventory, 1);

    *inventory = (Inventory){ g_ptr_array_new_with_free_func(item_free),
                              g_tree_new((GCompareFunc)strcmp), progress };
    return inventory;
}

void inventory_free(Inventory *inventory)
{
    g_tree_unref(inventory->by_key);
    g_ptr_array_unref(inventory->items);
    g_free(inventory);
}

Item *inventory_find(const Inventory *inventory, const char *key)
{
    return key ? g_tree_lookup(inventory->by_key, key) : NULL;
}

bool inventory_is_full(const Inventory *inventory)
{
    return inventory->items->len > INVENTORY_MAX_ITEMS;
}

Item *inventory_catalog(const Inventory *inventory, const char *name)
{
    g_autofree char *key = key_of(&(Address){ ITEM_CATALOG, name });

    return inventory_find(inventory, key);
}

/* Takes all that `draft` points to, except its address, which is copied. */
static Item *insert(Inventory *inventory, const Item *draft)
{
    const Address *at = &draft->at;
    Item *item = g_memdup2(draft, sizeof *draft);
    item->at = (Address){ at->kind, g_strdup(at->catalog), json_incref(at->namespace),
                          g_strdup(at->name) };

    Item *earlier = inventory_find(inventory, item->key);
    if (earlier) {
        item_free(item);
        return earlier;
    }
    g_ptr_array_add(inventory->items, item);
    g_tree_insert(inventory->by_key, item->key, item);
    if (at->kind == ITEM_CATALOG)
        item->contents = g_ptr_array_new();
    else if (at->kind <= ITEM_POLICY)
        g_ptr_array_add(inventory_catalog(inventory, at->catalog)->contents, item);
    if (inventory->progress)
        inventory->progress(inventory->items->len);
    return item;
}

Item *inventory_add(Inventory *inventory, const Address *at, json_t *body)
{
    return insert(inventory,
                  &(Item){ *at, key_of(at), label_of(at), parent_key_of(at), .body = body });
}

Item *inventory_link(Inventory *inventory, ItemKind kind, const Address *from, const Address *to,
                     json_t *body)
{
    const char *privilege = json_get_string(json_object_get(body, "grant"), "privilege");
    g_autofree char *from_label = label_of(from);
    g_autofree char *to_label = label_of(to);
    Item link = { *from, .parent = key_of(from), .other = key_of(to), .body = body };

    link.at.kind = kind;
    link.key = g_strconcat(link.parent, link.other, privilege, NULL);
    link.label =
        privilege ? g_strdup_printf("grant of %s on %s to %s", privilege, to_label, from_label)
                  : g_strdup_printf("%s of %s to %s", item_kind_name(kind), from_label, to_label);
    return insert(inventory, &link);
}

void inventory_add_gap(Inventory *inventory, const char *what, const Address *at,
                       const GError *cause)
{
    g_autofree char *owner = at ? label_of(at) : NULL;
    char *label = g_strconcat("list of the ", what, owner ? " of " : NULL, owner, NULL);

    item_decide(insert(inventory, &(Item){ { ITEM_GAP }, g_strdup(label), label }), ACTION_SKIP,
                "%s", cause->message);
}

Item *inventory_mention(Inventory *inventory, const Item *item)
{
    return insert(inventory, &(Item){ item->at, g_strdup(item->key), g_strdup(item->label) });
}

static Address admin_role_of(const char *catalog)
{
    return (Address){ ITEM_CATALOG_ROLE, catalog, NULL, item_kinds[ITEM_CATALOG_ROLE].built_in };
}

void inventory_grant_to_admin(Inventory *inventory, const char *catalog, const char *privilege)
{
    const Address role = admin_role_of(catalog);

    inventory_link(inventory, ITEM_GRANT, &role, &(Address){ ITEM_CATALOG, catalog },
                   json_pack("{s:{ss ss}}", "grant", "type", "catalog", "privilege", privilege));
}

void inventory_add_admin_role(Inventory *inventory, const char *catalog)
{
    const Address role = admin_role_of(catalog);
    const Address holder = { ITEM_PRINCIPAL_ROLE,
                             .name = item_kinds[ITEM_PRINCIPAL_ROLE].built_in };

    inventory_add(inventory, &role, NULL);
    inventory_add(inventory, &holder, NULL);
    inventory_link(inventory, ITEM_ASSIGNMENT, &role, &holder,
                   json_pack("{ss}", "member", holder.name));
    inventory_grant_to_admin(inventory, catalog, "CATALOG_MANAGE_ACCESS");
    inventory_grant_to_admin(inventory, catalog, "CATALOG_MANAGE_METADATA");
}

/*
 * A namespace's tables come before its child namespaces. Where a table lies in what would be a
 * child's default folder, the child then gets another.
 */
static int compare_items(const void *left, const void *right)
{
    const Address *a = &(*(Item *const *)left)->at;
    const Address *b = &(*(Item *const *)right)->at;
    int stage = (int)MAX(a->kind, ITEM_POLICY) - (int)MAX(b->kind, ITEM_POLICY);
    int depth = (int)json_array_size(a->namespace) - (int)json_array_size(b->namespace);

    return stage ?: g_strcmp0(a->catalog, b->catalog) ?: depth ?: (int)a->kind - (int)b->kind;
}

void inventory_sort(Inventory *inventory)
{
    g_ptr_array_sort(inventory->items, compare_items);
}
