/* Prints snapshots, as the catalog's routes describe them. */
#pragma once

#include "base/json.h"

/* A table with a row for each element of the array. */
void print_snapshots(const json_t *snapshots);

/* A new string: the snapshot's id, time and size, to end a sentence with. */
char *snapshot_phrase(const json_t *snapshot);
