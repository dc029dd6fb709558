/* Tells access that the target never had from access that someone took away there. */
#pragma once

#include "importer/inventory.h"
#include "importer/remote.h"

/*
 * A new array, borrowed from `source`, of the principals, roles and links that are to be created
 * and whose removal is in the target's audit trail. Errors are those of remote_call().
 */
GPtrArray *removals_find(const Inventory *source, Remote *target, GError **error);
