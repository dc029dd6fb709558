/* Decides what to do with each thing of the source, given what the target has. */
#pragma once

#include "importer/import.h"
#include "importer/secrets.h"

/*
 * Sets the action of every item of `source`, and adds the access that only the target gives.
 * Changes nothing at the target. Fails if that cannot be read whole.
 */
bool plan_make(Inventory *source, Remote *target, Secrets *secrets, const ImportOptions *options,
               GError **error);

/* Skips the item, and gives true, if it is to be sent but something that it needs is skipped. */
bool plan_block(const Inventory *source, Item *item);
