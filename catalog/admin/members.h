/*
 * Who holds which role. `kind` is the role's: principals hold principal roles, and principal roles
 * hold catalog roles.
 */
#pragma once

#include "catalog/admin/named.h"

/* `names` has the member, and `request` the role. Assigning it again changes nothing. */
bool role_assign(Call *call, EntityKind kind, const Names *names, const json_t *request,
                 GError **error);

/* `names` has both. */
bool role_revoke(Call *call, EntityKind kind, const Names *names, GError **error);

/* The roles that the member in `names` holds; catalog roles only of the catalog named there. */
json_t *roles_held(Call *call, EntityKind kind, const Names *names, GError **error);

/* The members of the role in `names`. */
json_t *role_members(Call *call, EntityKind kind, const Names *names, GError **error);
