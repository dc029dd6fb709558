/* Reads what one catalog holds, through its REST API. */
#pragma once

#include "importer/inventory.h"
#include "importer/remote.h"

/*
 * Adds the contents of the catalog that `remote` has entered, to the inventory's `catalog`. Generic
 * tables and policies are read only `with_polaris`. What cannot be read is added as skipped.
 */
void read_contents(Remote *remote, const char *catalog, bool with_polaris, Inventory *inventory);
