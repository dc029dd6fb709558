/*
 * Where the two sides share a role, a catalog or a namespace, joining them could give someone
 * access that they have on neither side.
 */
#pragma once

#include "importer/inventory.h"

/* Skips each new link, and each change to a catalog's settings, that would do so. */
void widening_withhold(Inventory *source, const Inventory *target);

/* Adds, as ACTION_EXTRA, the access to the source's things that only the target gives. */
void widening_name_extras(Inventory *source, const Inventory *target);
