/* Works out where a catalog with no storage settings keeps its files, from where its tables lie. */
#pragma once

#include "importer/inventory.h"

/*
 * New Locations, none inside another, that cover the catalog's `contents` on one kind of storage.
 * The first is where new tables should go. Empty if nothing in it has a location.
 */
GPtrArray *warehouse_roots(const GPtrArray *contents);

/* Whether the folders of any two tables or views overlap. */
bool warehouse_has_overlap(const GPtrArray *contents);

/* A new array of the folders that the item would claim, its own first. */
GPtrArray *item_folders(const Item *item);
