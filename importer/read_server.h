/* Reads a server that has Polaris's management API: its catalogs, and who may do what in them. */
#pragma once

#include "importer/inventory.h"
#include "importer/remote.h"

/* A new array of the catalogs, each of which has a name. Errors are those of remote_call(). */
json_t *read_catalog_list(Remote *remote, GError **error);

/*
 * All add what cannot be read as skipped. The first adds one catalog of the list under the name
 * `as`, with its contents, its roles and their grants; the second, only those roles.
 */
void read_catalog(Remote *remote, const json_t *catalog, const char *as, Inventory *inventory);
void read_catalog_roles(Remote *remote, const char *name, const char *as, Inventory *inventory);
void read_principals(Remote *remote, Inventory *inventory);
