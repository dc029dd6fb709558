/* Whether a caller is given access to a table's files. Does no I/O. */
#pragma once

#include "catalog/call.h"
#include "catalog/warehouse.h"

typedef enum {
    DELEGATION_REFUSED, /* the error is set */
    DELEGATION_READ,
    DELEGATION_READ_WRITE,
} Delegation;

/*
 * The one decision behind load, create and register with delegation, and the credentials route.
 * `securable` is the table, or the namespace of one that is yet to be made. `claims` are the
 * table's, or NULL in a commit, which checks the folders itself. The access covers only those of
 * them that the catalog allows now, as warehouse_storage() does; with none left it is refused.
 */
Delegation delegation_decide(const Call *call, const Warehouse *warehouse, const Entity *securable,
                             const GPtrArray *claims, GError **error);
