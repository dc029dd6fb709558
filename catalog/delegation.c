#include "catalog/delegation.h"

#include "catalog/placement.h"

static bool check_catalog(const Warehouse *warehouse, GError **error)
{
    return !warehouse_is_external(warehouse) ||
           warehouse_feature(warehouse, ALLOW_EXTERNAL_CATALOG_CREDENTIAL_VENDING) ||
           fail(error, ERR_ILLEGAL_ARGUMENT,
                "Access delegation is not enabled for this external catalog; its property "
                "polaris.config.enable.credential.vending turns it on");
}

/* A table that has moved keeps its old claim, which need not be allowed any more. */
static bool check_claims(const Warehouse *warehouse, const GPtrArray *claims, GError **error)
{
    for (guint i = 0; i < claims->len; i++)
        if (placement_check_allowed(warehouse, claims->pdata[i], NULL))
            return true;
    return fail(error, ERR_FORBIDDEN,
                "Invalid locations: the table is outside the allowed locations of catalog %s",
                warehouse->entity->name);
}

Delegation delegation_decide(const Call *call, const Warehouse *warehouse, const Entity *securable,
                             const GPtrArray *claims, GError **error)
{
    if (!call_require(call, securable, PRIV(TABLE_READ_DATA), error) ||
        !check_catalog(warehouse, error) || (claims && !check_claims(warehouse, claims, error)))
        return DELEGATION_REFUSED;
    return call_holds(call, securable, PRIV(TABLE_WRITE_DATA)) ? DELEGATION_READ_WRITE
                                                               : DELEGATION_READ;
}
