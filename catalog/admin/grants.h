/* The privileges of the catalog role in `names`, on its catalog and what is in it. */
#pragma once

#include "catalog/admin/named.h"

/* Granting again changes nothing. */
bool grant_add(Call *call, const Names *names, const json_t *request, GError **error);
bool grant_revoke(Call *call, const Names *names, const json_t *request, GError **error);

/* Grants on a dropped table are left out. They stay stored, for when it is brought back. */
json_t *grants_list(Call *call, const Names *names, GError **error);
