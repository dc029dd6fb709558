/* A token's scope: which of its principal's roles are active. */
#pragma once

#include "base/error.h"

typedef struct {
    bool all_roles;
    GStrv roles; /* when not all; empty only for a provider's token */
} Scope;

/*
 * Reads space-separated `PRINCIPAL_ROLE:<name>` words. `PRINCIPAL_ROLE:ALL` means every role, and
 * so do `catalog`, `sign` and no words, which clients send by default, unless a role is named too.
 * Any other word is ERR_BAD_REQUEST.
 */
bool scope_parse(const char *text, Scope *scope, GError **error);

void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

/* A new string that scope_parse() reads back. */
char *scope_text(const Scope *scope);

bool scope_has_role(const Scope *scope, const char *role);

/* Whether every role of `inner` is in `outer`. */
bool scope_contains(const Scope *outer, const Scope *inner);
