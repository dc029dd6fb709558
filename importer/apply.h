/* Makes one planned change at the target. */
#pragma once

#include "importer/inventory.h"
#include "importer/remote.h"
#include "importer/secrets.h"

/* For an item that is to be created or updated. After a failure, a new plan takes it up again. */
bool apply_item(Remote *target, const Item *item, Secrets *secrets, GError **error);
