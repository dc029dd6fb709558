#include "catalog/login.h"

#include "auth/secret.h"
#include "base/clock.h"

enum {
    PRINCIPAL_ID,
    PRINCIPAL_NAME,
    GENERATION,
    SECRET_HASH,
    PREVIOUS_HASH
};

/* `conn` is NULL if it could not be had. */
static DbRows *find_credential(const Call *call, DbConn *conn, const char *client_id,
                               GError **error)
{
    if (!conn)
        return NULL;
    return db_query(conn, error,
                    "SELECT p.id, p.name, c.generation, c.secret_hash, c.previous_hash"
                    " FROM credential c JOIN entity p ON p.id = c.principal_id"
                    " WHERE c.realm_id = $1 AND c.client_id = $2",
                    db_int(call->realm->entity->id), db_text(client_id));
}

static char *issue(const Call *call, const DbRows *credential, const char *client_id,
                   int64_t generation, const Scope *scope)
{
    const Identity borrowed = {
        .principal_id = db_get_int(credential, 0, PRINCIPAL_ID),
        .principal_name = (char *)db_get_text(credential, 0, PRINCIPAL_NAME),
        .client_id = (char *)client_id,
        .generation = generation,
        .scope = *scope,
    };

    return token_issue(&borrowed, call->realm->signing_key, clock_now_ms(),
                       call->service->settings.token_lifetime_ms);
}

char *login_with_secret(const Call *call, const char *client_id, const char *secret,
                        const Scope *scope, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(call->service->db, error);
    g_autoptr(DbRows) found = find_credential(call, conn, client_id, error);
    if (!found)
        return NULL;

    bool known = db_row_count(found) > 0;
    bool current = secret_matches(secret, known ? db_get_text(found, 0, SECRET_HASH) : NULL);
    bool previous = secret_matches(secret, known ? db_get_text(found, 0, PREVIOUS_HASH) : NULL);
    if (!current && !previous)
        return fail_null(error, ERR_UNAUTHORIZED, "The client id or secret is wrong");
    return issue(call, found, client_id, db_get_int(found, 0, GENERATION) - !current, scope);
}

/* The caller's credential, if the secret that its token was first issued for still works. */
static DbRows *find_current(const Call *call, DbConn *conn, GError **error)
{
    const Identity *identity = &call->identity;
    g_autoptr(DbRows) found = find_credential(call, conn, identity->client_id, error);
    if (!found)
        return NULL;

    if (db_row_count(found) > 0 && db_get_int(found, 0, PRINCIPAL_ID) == identity->principal_id) {
        int64_t newest = db_get_int(found, 0, GENERATION);

        if (identity->generation == newest ||
            (identity->generation == newest - 1 && db_get_text(found, 0, PREVIOUS_HASH)))
            return g_steal_pointer(&found);
    }
    return fail_null(error, ERR_UNAUTHORIZED, "The token's credentials have been replaced");
}

char *login_with_token(Call *call, const char *token, const Scope *scope, GError **error)
{
    const Identity *old = &call->identity;
    if (!call_authenticate(call, token, error))
        return NULL;
    if (scope && !scope_contains(&old->scope, scope))
        return fail_null(error, ERR_FORBIDDEN, "An exchange cannot widen the token's scope");

    g_autoptr(DbConn) conn = db_connect(call->service->db, error);
    g_autoptr(DbRows) found = find_current(call, conn, error);
    return found ? issue(call, found, old->client_id, old->generation, scope ? scope : &old->scope)
                 : NULL;
}

bool login_check_current(const Call *call, DbConn *conn, GError **error)
{
    g_autoptr(DbRows) found = find_current(call, conn, error);

    return found != NULL;
}
