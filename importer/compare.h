/* Compares one thing of the source with what has its name at the target. */
#pragma once

#include "importer/inventory.h"
#include "importer/secrets.h"

/* Decides the action of `item`, which is no catalog. Nothing that the target has is ever lost. */
void compare_item(Item *item, const Item *existing, const Secrets *secrets);

/* Adds to a list of names each member of the object `ours` that is otherwise in `theirs`. */
void compare_members(const json_t *ours, const json_t *theirs, GString *differing);

/* Decides on a thing that the target has, given its changes and such a list. Both may be empty. */
void compare_conclude(Item *item, const char *changes, const GString *differing);

/* The client id that a principal keeps. */
const char *principal_client_id(const Item *principal);
