#include "catalog/claims/claims.h"

#include "base/clock.h"
#include "storage/s3/sts.h"

#define STAGED_CLAIM_MS DAY_MS
#define MAX_HOLDERS 10000

/* The holder of one claim that overlaps the folder in question. */
typedef struct {
    Entity *owner; /* NULL for a staged create */
    int64_t staged_by;
    int64_t catalog_id; /* 0 for a staged create whose namespace is gone, and so cannot land */
    bool inside;        /* the claim is the folder, or lies below it */
    bool same;          /* the claim is the folder */
    bool catalog_dropped;
    bool gives_way; /* the caller may end its undrop window */
    bool purge_requested;
    bool purge_begun;
} Holder;

static void holder_free(void *data)
{
    Holder *holder = data;

    g_clear_pointer(&holder->owner, entity_free);
    g_free(holder);
}

/* With the slash, everything below a folder sorts from its prefix up to this same text with a 0. */
static char *prefix_of(const Location *folder)
{
    return g_strconcat(folder->text, "/", NULL);
}

static char *prefix_end(const Location *folder)
{
    G_STATIC_ASSERT('0' == '/' + 1);
    return g_strconcat(folder->text, "0", NULL);
}

enum {
    PREFIX,
    STAGED_BY,
    CATALOG_ID,
    CATALOG_DROPPED_MS,
    PURGE_ATTEMPTS,
    OWNER
};

/* clang-format off */
#define SELECT_HOLDERS \
    "SELECT claim.prefix, claim.staged_by, c.id, c.dropped_ms, job.attempts, " \
    ENTITY_COLUMNS("e") \
    " FROM location_claim claim LEFT JOIN entity e ON e.id = claim.owner_id" \
    " LEFT JOIN entity staged_in ON staged_in.id = claim.staged_in" \
    " LEFT JOIN entity c ON c.id = coalesce(e.catalog_id, staged_in.catalog_id)" \
    " LEFT JOIN job ON job.entity_id = e.id AND job.kind = 'purge'" \
    " WHERE (claim.expires_ms IS NULL OR claim.expires_ms > $1)"
/* clang-format on */

/* A statement that is put together, with the values that it owns. */
typedef struct {
    GString *sql;
    GArray *params; /* of DbParam, with a DB_END after them */
    GStringChunk *texts;
} Query;

static void query_clear(Query *query)
{
    g_string_free(query->sql, true);
    g_array_unref(query->params);
    g_string_chunk_free(query->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

static const DbParam *params_of(const Query *query)
{
    return &g_array_index(query->params, DbParam, 0);
}

static void add_param(Query *query, DbParam param)
{
    if (param.text)
        param.text = g_string_chunk_insert(query->texts, param.text);
    g_array_append_val(query->params, param);
}

/* `start`, which ends in "prefix IN (", then the prefixes of the folder and all above it. */
static Query with_prefixes(const char *start, const DbParam *first, const Location *folder)
{
    g_autofree char *prefix = prefix_of(folder);
    g_autoptr(GPtrArray) above = g_ptr_array_new_with_free_func(g_free);
    for (const char *slash = prefix; (slash = strchr(slash, '/')); slash++)
        g_ptr_array_add(above, g_strndup(prefix, (size_t)(slash - prefix + 1)));
    /* Padded with NULLs, so that few distinct statements are prepared. */
    g_ptr_array_set_size(above, (int)(above->len + 15) / 16 * 16);

    Query query = { g_string_new(start), g_array_new(true, false, sizeof(DbParam)),
                    g_string_chunk_new(1024) };
    for (; first->type != DB_END; first++)
        add_param(&query, *first);
    for (guint i = 0; i < above->len; i++) {
        add_param(&query, db_text(above->pdata[i]));
        g_string_append_printf(query.sql, "%s$%u", i ? ", " : "", query.params->len);
    }
    g_string_append_c(query.sql, ')');
    return query;
}

static DbRows *query_above(DbConn *conn, const char *start, const DbParam *first,
                           const Location *folder, GError **error)
{
    g_auto(Query) query = with_prefixes(start, first, folder);

    g_string_append_printf(query.sql, " LIMIT %d", MAX_HOLDERS);
    return db_query_with(conn, query.sql->str, params_of(&query), error);
}

/* Finds a row if the only claims in question are those that check_holder() passes over. */
static Query vacancy(const Entity *namespace, const Location *folder)
{
    g_autofree char *prefix = prefix_of(folder);
    g_autofree char *end = prefix_end(folder);
    Query query = with_prefixes(
        "SELECT 1 WHERE NOT EXISTS"
        " (SELECT 1 FROM location_claim WHERE prefix >= $2 AND prefix < $3)"
        " AND NOT EXISTS"
        " (SELECT 1 FROM location_claim claim LEFT JOIN entity e ON e.id = claim.owner_id"
        " WHERE (e.id IS NULL OR e.kind <> 'namespace' OR e.parent_id = $1) AND claim.prefix IN (",
        DB_PARAMS(db_int(namespace->id), db_text(prefix), db_text(end)), folder);

    g_string_append_c(query.sql, ')');
    return query;
}

bool claims_find_vacant(Db *db, const Entity *namespace, const Location *folder, bool *vacant,
                        GError **error)
{
    g_auto(Query) query = vacancy(namespace, folder);
    g_autoptr(DbRows) rows = db_read_with(db, query.sql->str, params_of(&query), error);

    *vacant = rows && db_row_count(rows) > 0;
    return rows != NULL;
}

void claims_expect_vacant(DbConn *txn, const Entity *namespace, const Location *folder)
{
    g_auto(Query) query = vacancy(namespace, folder);

    db_expect_with(txn, ERR_STALE, query.sql->str, params_of(&query));
}

/* Claims below the folder by byte range, then those above it by equality; both use the index. */
static DbRows *query_holders(DbConn *conn, const Location *folder, const char *kind_below,
                             GError **error)
{
    g_autofree char *prefix = prefix_of(folder);
    g_autofree char *end = prefix_end(folder);

    return query_above(
        conn,
        SELECT_HOLDERS " AND claim.prefix > $2 AND claim.prefix < $3"
                       " AND ($4 IS NULL OR e.kind = $4)"
                       " UNION ALL " SELECT_HOLDERS " AND claim.prefix IN (",
        DB_PARAMS(db_int(clock_now_ms()), db_text(prefix), db_text(end), db_text(kind_below)),
        folder, error);
}

/* `kind_below`, if given, is the only kind wanted among the claims strictly below the folder. */
static GPtrArray *find_holders(DbConn *conn, const Location *folder, const char *kind_below,
                               GError **error)
{
    g_autoptr(DbRows) rows = query_holders(conn, folder, kind_below, error);
    if (!rows)
        return NULL;
    if (db_row_count(rows) == MAX_HOLDERS)
        return fail_null(error, ERR_FORBIDDEN, "Location %s overlaps %d or more others",
                         folder->text, MAX_HOLDERS);

    g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func(holder_free);
    size_t length = strlen(folder->text) + 1;
    for (size_t row = 0; row < db_row_count(rows); row++) {
        Holder *holder = g_new0(Holder, 1);

        g_ptr_array_add(holders, holder);
        if (!entity_from_row(rows, row, OWNER, &holder->owner, error))
            return NULL;
        holder->staged_by = db_get_int(rows, row, STAGED_BY);
        holder->catalog_id = db_get_int(rows, row, CATALOG_ID);
        holder->inside = strlen(db_get_text(rows, row, PREFIX)) >= length;
        holder->same = strlen(db_get_text(rows, row, PREFIX)) == length;
        holder->catalog_dropped = db_get_text(rows, row, CATALOG_DROPPED_MS) != NULL;
        holder->purge_requested = db_get_text(rows, row, PURGE_ATTEMPTS) != NULL;
        holder->purge_begun = db_get_int(rows, row, PURGE_ATTEMPTS) > 0;
    }
    return g_steal_pointer(&holders);
}

static bool is_namespace(const Holder *holder)
{
    return holder->owner && holder->owner->kind == KIND_NAMESPACE;
}

/* The holder is not named: the caller may have no right to know of it. */
static bool fail_taken(const Location *folder, ClaimOrigin origin, const char *note, GError **error)
{
    return fail(
        error, origin == CLAIM_DEFAULT ? ERR_STALE : ERR_FORBIDDEN,
        "Unable to use location '%s' because it conflicts with existing table or namespace%s",
        folder->text, note);
}

/* Claims are checked across catalogs and realms, so a catalog's flag covers only its own tables. */
static bool may_overlap(const Warehouse *warehouse, const Holder *holder)
{
    return warehouse_feature(warehouse, ALLOW_TABLE_LOCATION_OVERLAP) &&
           (!holder->catalog_id || holder->catalog_id == warehouse->entity->id);
}

/* Whoever gets the folder can read and destroy the old files, so they must be able to already. */
static bool may_take_over(const Call *call, const Resolved *at, const Holder *dropped)
{
    Privileges needs = dropped->owner->kind == KIND_VIEW
                           ? PRIV(VIEW_DROP) | PRIV(VIEW_READ_PROPERTIES)
                           : PRIV(TABLE_DROP) | PRIV(TABLE_READ_DATA);

    /* A dropped catalog has no grants left, and its place has been given to this one. */
    return call_holds(call, dropped->catalog_dropped ? resolved_parent(at) : dropped->owner, needs);
}

void takeover_clear(Takeover *takeover)
{
    g_clear_pointer(&takeover->yielding, g_ptr_array_unref);
    takeover->shared = false;
}

/* Moves the holder's entity into the takeover. A table may be added more than once. */
static void add_yielding(Takeover *takeover, Holder *holder)
{
    if (!takeover->yielding)
        takeover->yielding = g_ptr_array_new_with_free_func(holder_free);
    g_ptr_array_add(takeover->yielding, g_memdup2(holder, sizeof *holder));
    holder->owner = NULL;
}

static bool check_holder(const Call *call, const Resolved *at, Holder *holder,
                         const Location *folder, ClaimOrigin origin, Takeover *takeover,
                         GError **error)
{
    const Entity *owner = holder->owner;
    bool tolerated = origin != CLAIM_DEFAULT && may_overlap(at->warehouse, holder);

    if (owner && at->leaf && owner->id == at->leaf->id)
        return true;
    if (is_namespace(holder)) {
        /* A table lies in its own namespaces' folders, but must leave others room for tables. */
        bool in_the_way =
            holder->inside || (at->namespace && owner->parent_id == at->namespace->id);
        return !in_the_way || tolerated || fail_taken(folder, origin, "", error);
    }
    if (!owner) {
        /*
         * Only the same folder, whose staged claim then ends: a wider one would go on
         * giving keys.
         */
        bool own = origin == CLAIM_NAMED && holder->same &&
                   holder->staged_by == call->identity.principal_id;
        return own || tolerated || fail_taken(folder, origin, " (a staged create holds it)", error);
    }

    takeover->shared = true;
    if (!owner->dropped_ms || origin != CLAIM_NAMED)
        return tolerated || fail_taken(folder, origin, "", error);
    holder->gives_way = may_take_over(call, at, holder);
    if (!tolerated && !holder->gives_way)
        return fail_taken(folder, origin,
                          " (a dropped table's files are there, and reusing its location takes "
                          "TABLE_DROP and TABLE_READ_DATA)",
                          error);
    add_yielding(takeover, holder);
    return true;
}

bool claims_check_table(const Call *call, DbConn *conn, const Resolved *at, const Location *folder,
                        ClaimOrigin origin, Takeover *takeover, GError **error)
{
    g_autoptr(GPtrArray) holders = find_holders(conn, folder, NULL, error);

    for (guint i = 0; holders && i < holders->len; i++)
        if (!check_holder(call, at, holders->pdata[i], folder, origin, takeover, error))
            return false;
    return holders != NULL;
}

bool claims_check_namespace(DbConn *conn, const Warehouse *warehouse, int64_t parent, int64_t self,
                            const Location *folder, ClaimOrigin origin, GError **error)
{
    g_autoptr(GPtrArray) holders = find_holders(conn, folder, kinds[KIND_NAMESPACE].name, error);

    for (guint i = 0; holders && i < holders->len; i++) {
        const Holder *holder = holders->pdata[i];
        bool in_the_way = true;
        bool tolerated = may_overlap(warehouse, holder);

        if (is_namespace(holder)) {
            in_the_way = holder->owner->parent_id == parent && holder->owner->id != self;
            tolerated = warehouse_feature(warehouse, ALLOW_NAMESPACE_LOCATION_OVERLAP);
        }
        if (in_the_way && (!tolerated || origin == CLAIM_DEFAULT))
            return fail_taken(folder, origin, "", error);
    }
    return holders != NULL;
}

static void release_staged(const Call *call, DbConn *txn, const char *prefix)
{
    db_write(txn, "DELETE FROM location_claim WHERE prefix = $1 AND staged_by = $2",
             db_text(prefix), db_int(call->identity.principal_id));
}

void claims_add(const Call *call, DbConn *txn, const Entity *owner, const Location *folder)
{
    g_autofree char *prefix = prefix_of(folder);

    release_staged(call, txn, prefix);
    db_write(txn, "INSERT INTO location_claim (prefix, owner_id) VALUES ($1, $2)", db_text(prefix),
             db_int(owner->id));
}

void claims_stage(const Call *call, DbConn *txn, const Entity *namespace, const char *name,
                  const Location *folder)
{
    g_autofree char *prefix = prefix_of(folder);

    release_staged(call, txn, prefix);
    db_write(txn,
             "INSERT INTO location_claim (prefix, staged_by, staged_in, staged_name, expires_ms)"
             " VALUES ($1, $2, $3, $4, $5)",
             db_text(prefix), db_int(call->identity.principal_id), db_int(namespace->id),
             db_text(name), db_int(clock_now_ms() + STAGED_CLAIM_MS));
}

GPtrArray *claims_staged(const Call *call, DbConn *conn, const Entity *namespace, const char *name,
                         GError **error)
{
    /* A job that fails again and again stages a new folder each time; a policy holds only a few. */
    g_autoptr(DbRows) rows =
        db_query(conn, error,
                 "SELECT prefix FROM location_claim WHERE staged_in = $1 AND staged_name = $2"
                 " AND staged_by = $3 AND expires_ms > $4 ORDER BY expires_ms DESC LIMIT 4",
                 db_int(namespace->id), db_text(name), db_int(call->identity.principal_id),
                 db_int(clock_now_ms() + STS_SESSION_MS));
    g_autoptr(GPtrArray) claims = locations_new();

    return rows && claims_from_rows(claims, rows, 0, error) ? g_steal_pointer(&claims) : NULL;
}

DbRows *claims_tables_above(const Call *call, const Location *location, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(call->service->db, error);
    if (!conn)
        return NULL;
    return query_above(
        conn,
        "SELECT c.name, n.name, coalesce(e.name, claim.staged_name)"
        " FROM location_claim claim LEFT JOIN entity e ON e.id = claim.owner_id"
        " LEFT JOIN entity n ON n.id = coalesce(e.parent_id, claim.staged_in)"
        " LEFT JOIN entity c ON c.id = n.catalog_id"
        " WHERE coalesce(c.parent_id, 0) = $1 AND (e.kind = 'table' OR claim.staged_by = $2)"
        " AND claim.prefix IN (",
        DB_PARAMS(db_int(call->realm->entity->id), db_int(call->identity.principal_id)), location,
        error);
}

/* The heir's claim guards these files from now on; this keeps tombstones from piling up. */
static void release_covered_claims(DbConn *txn, const Entity *dropped, const GPtrArray *folders)
{
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *prefix = prefix_of(folders->pdata[i]);
        g_autofree char *end = prefix_end(folders->pdata[i]);

        db_write(txn,
                 "DELETE FROM location_claim WHERE owner_id = $1 AND prefix >= $2 AND prefix < $3"
                 " AND NOT EXISTS (SELECT 1 FROM job WHERE entity_id = $1 AND kind = 'purge')",
                 db_int(dropped->id), db_text(prefix), db_text(end));
    }
}

/*
 * Workers lease jobs without the structure lock. Once this guard passes, a worker starts only after
 * the heir is committed, sees it as a neighbour, and spares its files.
 */
static bool forestall_purge(DbConn *txn, const Holder *holder, GError **error)
{
    if (holder->purge_begun)
        return fail(error, ERR_COMMIT_CONFLICT, "The files at this location are being purged");
    db_guard(txn, ERR_STALE,
             "UPDATE job SET due_ms = due_ms"
             " WHERE entity_id = $1 AND kind = 'purge' AND attempts = 0",
             db_int(holder->owner->id));
    return true;
}

static bool yield(DbConn *txn, const Holder *holder, const Entity *heir, const GPtrArray *folders,
                  bool registered, GError **error)
{
    const Entity *dropped = holder->owner;
    bool same_table = dropped->uuid && g_strcmp0(dropped->uuid, heir->uuid) == 0;

    /* The holder may date from before the lock. An undrop, or an order to purge, raises this. */
    db_expect(txn, ERR_STALE, "SELECT 1 FROM entity WHERE id = $1 AND version = $2",
              db_int(dropped->id), db_int(dropped->version));
    if (holder->purge_requested && (registered || same_table) &&
        !forestall_purge(txn, holder, error))
        return false;
    if (!holder->gives_way)
        return true;

    db_write(txn, "UPDATE entity SET undrop_until_ms = 0 WHERE id = $1", db_int(dropped->id));
    db_write(txn,
             same_table ? "DELETE FROM job WHERE entity_id = $1"
                        : "UPDATE job SET due_ms = 0"
                          " WHERE entity_id = $1 AND kind = 'purge' AND attempts = 0",
             db_int(dropped->id));
    release_covered_claims(txn, dropped, folders);
    /* A table that comes back still has files in all the folders that it ever used. */
    if (same_table && dropped->catalog_id == heir->catalog_id)
        db_write(txn, "UPDATE location_claim SET owner_id = $2 WHERE owner_id = $1",
                 db_int(dropped->id), db_int(heir->id));
    return true;
}

bool claims_take_over(DbConn *txn, const Takeover *takeover, const Entity *heir,
                      const GPtrArray *folders, bool registered, GError **error)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; takeover->yielding && i < takeover->yielding->len; i++) {
        const Holder *holder = takeover->yielding->pdata[i];

        if (g_hash_table_add(done, &holder->owner->id) &&
            !yield(txn, holder, heir, folders, registered, error))
            return false;
    }
    return true;
}

GArray *claims_neighbours(const Service *service, const Entity *table, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(service->db, error);
    if (!conn)
        return NULL;

    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < table->claims->len; i++) {
        g_autoptr(GPtrArray) holders = find_holders(conn, table->claims->pdata[i], NULL, error);
        if (!holders)
            return NULL;

        for (guint j = 0; j < holders->len; j++) {
            const Entity *owner = ((Holder *)holders->pdata[j])->owner;
            int64_t id = owner ? owner->id : STAGED_NEIGHBOUR;

            if (id != table->id && !is_namespace(holders->pdata[j]))
                g_array_append_val(ids, id);
        }
    }
    return g_steal_pointer(&ids);
}
