/* Compares one thing of the source with what has its name at the target. */
#pragma once

#include "importer/inventory.h"
#include "importer/secrets.h"

/* Decides the action of `item`, which is no catalog. Nothing that the target has is ever lost. */
void compare_item(Item *item, const Item *existing, const Secrets *secrets);

/* The client id that a principal keeps. */
const char *principal_client_id(const Item *principal);
