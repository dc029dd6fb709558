/* What a catalog service holds, as a list of things that can be compared and made one by one. */
#pragma once

#include "importer/pointer.h"

#define INVENTORY_MAX_ITEMS 2000000

/* In the order in which they are made. */
typedef enum {
    ITEM_CATALOG,
    ITEM_NAMESPACE,
    ITEM_TABLE,
    ITEM_VIEW,
    ITEM_GENERIC_TABLE,
    ITEM_POLICY,
    ITEM_PRINCIPAL,
    ITEM_PRINCIPAL_ROLE,
    ITEM_CATALOG_ROLE,
    /* Links, each from a policy or a role to something else. */
    ITEM_ATTACHMENT,
    ITEM_GRANT,
    ITEM_ASSIGNMENT,
    ITEM_GAP, /* a list that could not be read */
    ITEM_KIND_COUNT
} ItemKind;

typedef enum {
    ACTION_CREATE,
    ACTION_UPDATE,
    ACTION_PRESENT,
    ACTION_KEEP,  /* the target has it in a state of its own */
    ACTION_EXTRA, /* access that only the target gives */
    ACTION_SKIP,  /* it cannot be brought */
    ACTION_COUNT
} Action;

/* A part that the kind does not have is NULL. */
typedef struct {
    ItemKind kind;
    const char *catalog; /* its name at the target */
    json_t *namespace;   /* an array of one or more strings */
    const char *name;
} Address;

typedef struct {
    Address at;   /* a link has the names of its policy or role */
    char *key;    /* the same for the same thing in any inventory */
    char *label;  /* "table lake.sales.orders" */
    char *parent; /* the key of what holds it, or of a link's policy or role; may be NULL */
    char *other;  /* the key of a link's other end */

    json_t *body;        /* what would create it; NULL for a catalog whose source has no settings */
    int64_t version;     /* of a catalog or a principal */
    Pointer *pointer;    /* of a table or view that could be read */
    GPtrArray *contents; /* of a catalog: its namespaces, and all that they hold */

    Action action;
    char *reason;    /* why it is skipped or kept, or what an update changes; may be NULL */
    bool blocked;    /* skipped only because something that it needs is */
    json_t *request; /* what is sent in place of `body`, if that differs */
} Item;

/* Told how many things an inventory has, whenever it grows. */
typedef void CountProgress(size_t count);

typedef struct {
    GPtrArray *items;
    GTree *by_key;
    CountProgress *progress;
} Inventory;

Inventory *inventory_new(CountProgress *progress);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/*
 * Both take `body`, and return the item, which is the earlier one if the key is taken. A catalog is
 * added before its contents.
 */
Item *inventory_add(Inventory *inventory, const Address *at, json_t *body);
Item *inventory_link(Inventory *inventory, ItemKind kind, const Address *from, const Address *to,
                     json_t *body);

/* Records that the `what` of `at`, which may be NULL, could not be listed. */
void inventory_add_gap(Inventory *inventory, const char *what, const Address *at,
                       const GError *cause);

/* Adds the role that every new catalog has, with its grants and its holder. */
void inventory_add_admin_role(Inventory *inventory, const char *catalog);

/* Gives the role of inventory_add_admin_role() a privilege on its catalog. */
void inventory_grant_to_admin(Inventory *inventory, const char *catalog, const char *privilege);

/* Adds an item that has only the names of one from elsewhere. */
Item *inventory_mention(Inventory *inventory, const Item *item);

/* NULL if there is none, or if `key` is NULL. */
Item *inventory_find(const Inventory *inventory, const char *key);
Item *inventory_catalog(const Inventory *inventory, const char *name);

bool inventory_is_full(const Inventory *inventory);

/* Puts each item after all that it needs, and keeps each catalog's contents together. */
void inventory_sort(Inventory *inventory);

const char *item_kind_name(ItemKind kind);
const char *action_name(Action action);

/* Whether every realm, or every catalog, has it. */
bool item_is_built_in(const Item *item);

void item_decide(Item *item, Action action, const char *reason_format, ...) G_GNUC_PRINTF(3, 4);

/* A new array of the first `count` levels. */
json_t *namespace_start(const json_t *levels, size_t count);

/* A new string. */
char *namespace_join(const json_t *levels, const char *separator);
