/* Issuing tokens. Neither way writes anything, since some clients sign in for every request. */
#pragma once

#include "catalog/call.h"

/* A new token for `scope`. A wrong id or secret is ERR_UNAUTHORIZED, and does not say which. */
char *login_with_secret(const Call *call, const char *client_id, const char *secret,
                        const Scope *scope, GError **error);

/*
 * A new token for a valid one, with the same scope if `scope` is NULL. A bad token, or one from
 * before the secret changed, is ERR_UNAUTHORIZED. A wider scope is ERR_FORBIDDEN.
 */
char *login_with_token(Call *call, const char *token, const Scope *scope, GError **error);

/* Fails with ERR_UNAUTHORIZED unless the secret behind the caller's token still works. */
bool login_check_current(const Call *call, DbConn *conn, GError **error);
