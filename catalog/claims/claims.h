/*
 * Who holds which folder. A table or view keeps every folder that it ever claimed, even once
 * dropped, until a purge has run. A check is final only under the structure lock; callers also
 * make it earlier, so that a refused request touches no file.
 */
#pragma once

#include "catalog/resolve.h"

typedef enum {
    CLAIM_NAMED,   /* the request names the folder, so a dropped table may yield it */
    CLAIM_DEFAULT, /* the server chose it; any holder is ERR_STALE, and it should choose again */
    CLAIM_UNIQUE,  /* the server's second choice */
} ClaimOrigin;

/* What the checks of one table's new folders found. */
typedef struct {
    GPtrArray *yielding; /* dropped tables whose undrop window ends */
    bool shared;         /* another table has or had files there */
} Takeover;

void takeover_clear(Takeover *takeover);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Takeover, takeover_clear)

/* Fails with ERR_FORBIDDEN unless the table at `at`, which may be new, can have the folder. */
bool claims_check_table(const Call *call, DbConn *conn, const Resolved *at, const Location *folder,
                        ClaimOrigin origin, Takeover *takeover, GError **error);

/*
 * The usual case of that check, cheaply: a folder is vacant for a table in `namespace` if nothing
 * overlaps it but the namespaces around it. The second call fails the transaction with ERR_STALE.
 */
bool claims_find_vacant(Db *db, const Entity *namespace, const Location *folder, bool *vacant,
                        GError **error);
void claims_expect_vacant(DbConn *txn, const Entity *namespace, const Location *folder);

/* As claims_check_table(), for a namespace under `parent`. `self` is its id, or 0 if it is new. */
bool claims_check_namespace(DbConn *conn, const Warehouse *warehouse, int64_t parent, int64_t self,
                            const Location *folder, ClaimOrigin origin, GError **error);

/* Gives the folder to `owner`, in place of the caller's own staged claim on it. */
void claims_add(const Call *call, DbConn *txn, const Entity *owner, const Location *folder);

/* Holds the folder for a day, for the caller's staged create of `name`. */
void claims_stage(const Call *call, DbConn *txn, const Entity *namespace, const char *name,
                  const Location *folder);

/* A new array of the folders so held, newest first, that will outlast keys made for them now. */
GPtrArray *claims_staged(const Call *call, DbConn *conn, const Entity *namespace, const char *name,
                         GError **error);

/*
 * The realm's tables, and the caller's staged ones, that hold `location`: the names of the catalog,
 * the namespace and the table. Authorizes nothing.
 */
DbRows *claims_tables_above(const Call *call, const Location *location, GError **error);

/*
 * Ends the undrop window of each yielding table, now that `heir` holds `folders`. Its purge falls
 * due, or is called off if the heir is the same table. An heir that was `registered` may use the
 * old files, so it cannot follow a purge that has begun.
 */
bool claims_take_over(DbConn *txn, const Takeover *takeover, const Entity *heir,
                      const GPtrArray *folders, bool registered, GError **error);

#define STAGED_NEIGHBOUR 0

/*
 * A new array of the ids (int64_t) of the other tables, generic tables and views, dropped too, that
 * overlap this one. Each staged create that does is a STAGED_NEIGHBOUR.
 */
GArray *claims_neighbours(const Service *service, const Entity *table, GError **error);
