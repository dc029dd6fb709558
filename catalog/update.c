/* Commits of requirements and updates: to one table or view, or to several tables at once. */
#include "base/clock.h"
#include "catalog/commit/attempt_claims.h"
#include "catalog/placement.h"
#include "catalog/tables.h"
#include "iceberg/metadata/change.h"
#include "iceberg/metadata/resend.h"

#define MAX_TABLES_PER_TRANSACTION 1000

/* A commit is atomic, so it is a resend as a whole or not at all. Its first table decides. */
typedef struct {
    const Swap *first;
    bool is_resend;
} Verdict;

/* The updates of all of a swap's changes, in order, borrowed. */
static GPtrArray *updates_of(const Swap *swap)
{
    GPtrArray *updates = g_ptr_array_new();
    size_t i, j;
    json_t *change, *update;

    json_array_foreach (swap->request, i, change)
        json_array_foreach (json_object_get(change, "updates"), j, update)
            g_ptr_array_add(updates, update);
    return updates;
}

static Privileges needs_for_updates(const Swap *swap, const Warehouse *warehouse)
{
    g_autoptr(GPtrArray) updates = updates_of(swap);
    Privileges needs = 0;

    if (swap->kind != KIND_TABLE || updates->len == 0 ||
        !warehouse_feature(warehouse, ENABLE_FINE_GRAINED_UPDATE_TABLE_PRIVILEGES))
        return kinds[swap->kind].write;
    for (guint i = 0; i < updates->len; i++)
        needs |= privilege_for_update(json_get_string(updates->pdata[i], "action"));
    return needs;
}

static bool check_removals(const json_t *removals, GError **error)
{
    size_t index;
    json_t *key;

    json_array_foreach (removals, index, key)
        if (!property_check(json_string_value(key), error))
            return false;
    return true;
}

/* The commit of a staged create repeats the location that the server chose. */
static bool check_new_location(const Swap *swap, const Resolved *at, const char *location,
                               GError **error)
{
    return (!at->leaf && placement_is_default(at, swap->id->name, location)) ||
           placement_check_choice(at->warehouse, location, NULL, error);
}

/* The catalog's own rules for an update that the format has accepted. */
static bool check_update(const Swap *swap, Attempt *attempt, const json_t *update, GError **error)
{
    const char *action = json_get_string(update, "action");

    if (g_str_equal(action, "add-snapshot"))
        return attempt_claim_snapshot(attempt, json_object_get(update, "snapshot"), error);
    if (g_str_equal(action, "set-properties"))
        return properties_check(json_object_get(update, "updates"), error) &&
               placement_check_choice(attempt->at->warehouse, NULL,
                                      json_object_get(update, "updates"), error);
    if (g_str_equal(action, "remove-properties"))
        return check_removals(json_object_get(update, "removals"), error);
    if (g_str_equal(action, "set-location"))
        return check_new_location(swap, attempt->at, json_get_string(update, "location"), error);
    if (g_str_equal(action, "set-statistics") || g_str_equal(action, "set-partition-statistics")) {
        const json_t *file = json_object_get(update, action + strlen("set-"));
        return attempt_claim_file(attempt, json_get_string(file, "statistics-path"), error);
    }
    return true;
}

/*
 * A resend would fail its own requirement, and on any 4xx its client deletes files that are
 * live.
 */
static bool judge_resend(const Swap *swap, const Metadata *current, GError **error)
{
    Verdict *verdict = swap->context;
    Resend resend = current ? changes_resend(current, swap->request) : RESEND_NO;

    if (swap == verdict->first)
        verdict->is_resend = resend == RESEND_YES;
    if (resend == RESEND_NO_SNAPSHOTS
            ? !verdict->is_resend || changes_in_effect(current, swap->request)
            : resend == (verdict->is_resend ? RESEND_YES : RESEND_NO))
        return true;
    return fail(error, ERR_OUTCOME_UNKNOWN,
                "Snapshots of this commit are already in the table, but not all the rest of it is. "
                "Nothing was changed now; reload %s",
                swap->id->name);
}

static bool apply(const Swap *swap, Attempt *attempt, GError **error)
{
    const Entity *table = attempt->at->leaf;
    attempt->base = table ? metadata_file_load(attempt->at->warehouse, table, error) : NULL;
    if ((table && !attempt->base) || !judge_resend(swap, attempt->base, error))
        return false;
    if (((Verdict *)swap->context)->is_resend) {
        attempt->next = metadata_ref(attempt->base);
        return true;
    }

    attempt->next = metadata_apply(attempt->base, table ? table->metadata_location : NULL,
                                   swap->request, clock_now_ms(), error);
    g_autoptr(GPtrArray) updates = updates_of(swap);
    for (guint i = 0; attempt->next && i < updates->len; i++)
        if (!check_update(swap, attempt, updates->pdata[i], error))
            return false;
    return attempt->next != NULL;
}

/* The commit of a staged create. */
static bool authorize_creation(const Call *call, const Swap *swap, const Resolved *at,
                               GError **error)
{
    if (!require_namespace(call, at, swap->id->namespace, PRIV(TABLE_CREATE), error) ||
        !name_check(swap->id->name, error))
        return false;
    if (at->leaf && at->leaf->kind != KIND_TABLE)
        return require_name_free(at, swap->kind, error);
    /*
     * An existing table may be this commit, resent. That answer shows it, so the caller
     * must be a reader.
     */
    return !at->leaf || call_holds(call, at->leaf, PRIV(TABLE_READ_PROPERTIES)) ||
           fail(error, ERR_COMMIT_CONFLICT, "Requirement failed: table already exists");
}

static bool prepare_with(Call *call, const Swap *swap, Attempt *attempt, Privileges needs,
                         GError **error)
{
    bool creates =
        swap->kind == KIND_TABLE && change_creates_table(json_array_get(swap->request, 0));
    bool authorized = creates ? authorize_creation(call, swap, attempt->at, error)
                              : require_leaf(call, attempt->at, swap->kind, swap->id, needs, error);

    return authorized &&
           warehouse_require_internal(attempt->at->warehouse, "update", swap->kind, error) &&
           apply(swap, attempt, error) && attempt_authorize_claims(call, attempt, error);
}

static bool prepare_alone(Call *call, const Swap *swap, Attempt *attempt, GError **error)
{
    return prepare_with(call, swap, attempt, needs_for_updates(swap, attempt->at->warehouse),
                        error);
}

static bool prepare_in_transaction(Call *call, const Swap *swap, Attempt *attempt, GError **error)
{
    return prepare_with(call, swap, attempt, PRIV(TABLE_WRITE_PROPERTIES) | PRIV(TABLE_CREATE),
                        error);
}

static bool adds_snapshot(const Swap *swap)
{
    g_autoptr(GPtrArray) updates = updates_of(swap);

    for (guint i = 0; i < updates->len; i++)
        if (g_str_equal(json_get_string(updates->pdata[i], "action"), "add-snapshot"))
            return true;
    return false;
}

static bool commit_changes(Call *call, Swap *swaps, size_t count, TableState **state,
                           GError **error)
{
    Verdict verdict = { swaps };
    size_t telling = 0;

    /* Only snapshots tell a resend, so a table that gets some goes first. */
    while (telling < count - 1 && !adds_snapshot(&swaps[telling]))
        telling++;
    Swap first = swaps[telling];
    memmove(swaps + 1, swaps, telling * sizeof *swaps);
    swaps[0] = first;

    for (size_t i = 0; i < count; i++)
        swaps[i].context = &verdict;
    return commit(call, swaps, count, state, error);
}

TableState *table_update(Call *call, EntityKind kind, const Identifier *id, const json_t *request,
                         GError **error)
{
    if (!change_check_shape(metadata_kind_of(kind), request, error))
        return NULL;

    g_autoptr(json_t) changes = json_pack("[O]", request);
    Swap swap = { kind, id, changes, prepare_alone };
    TableState *state = NULL;
    return commit_changes(call, &swap, 1, &state, error) ? state : NULL;
}

/* A new object that maps each table of the transaction to the array of its changes. */
static json_t *group_by_table(const json_t *changes, GError **error)
{
    g_autoptr(json_t) tables = json_object();
    size_t index;
    json_t *change;

    json_array_foreach (changes, index, change) {
        g_auto(Identifier) id = { 0 };
        if (!member_identifier(change, "identifier", &id, error) ||
            !change_check_shape(METADATA_TABLE, change, error))
            return NULL;

        g_autofree char *key =
            g_strdup_printf("%zu/%s/%s", strlen(id.namespace), id.namespace, id.name);
        if (!json_object_get(tables, key))
            json_object_set_new(tables, key, json_array());
        json_array_append(json_object_get(tables, key), change);
    }
    if (json_object_size(tables) == 0 || json_object_size(tables) > MAX_TABLES_PER_TRANSACTION)
        return fail_null(error, ERR_BAD_REQUEST, "A transaction changes 1 to %d tables",
                         MAX_TABLES_PER_TRANSACTION);
    return g_steal_pointer(&tables);
}

bool tables_update_together(Call *call, const json_t *request, GError **error)
{
    json_t *changes = NULL;
    if (!member_array(request, "table-changes", REQUIRED, &changes, error))
        return false;

    g_autoptr(json_t) tables = group_by_table(changes, error);
    if (!tables)
        return false;

    g_autoptr(GArray) ids = g_array_new(false, true, sizeof(Identifier));
    g_array_set_clear_func(ids, (GDestroyNotify)identifier_clear);
    g_array_set_size(ids, (guint)json_object_size(tables));
    g_autofree Swap *swaps = g_new0(Swap, ids->len);
    size_t count = 0;
    const char *key;
    json_object_foreach (tables, key, changes) {
        Identifier *id = &g_array_index(ids, Identifier, count);

        if (!member_identifier(json_array_get(changes, 0), "identifier", id, error))
            return false;
        swaps[count++] = (Swap){ KIND_TABLE, id, changes, prepare_in_transaction };
    }
    return commit_changes(call, swaps, count, NULL, error);
}
