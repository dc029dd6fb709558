/* Whether a manifest list is whole, for callers that delete the files that no list names. */
#pragma once

#include "iceberg/manifest/manifest_list.h"

/*
 * manifest_list_check_totals(), and what else the summary of `snapshot` proves. A short list is
 * ERR_CORRUPT. `data_files` is an object, empty at first, that carries counts from parents to their
 * children: pass the same one for each of a table's snapshots, oldest first.
 */
bool list_counts_check(const GPtrArray *manifests, const json_t *snapshot, json_t *data_files,
                       GError **error);
