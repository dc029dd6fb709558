/* Snapshots, and the objects that hang on them: refs, statistics files and encryption keys. */
#pragma once

#include "base/json.h"

#define MAIN_BRANCH "main"

/* Stands for "none" in `current-snapshot-id`, so no snapshot may have it. */
#define NO_SNAPSHOT_ID (-1)

/* Checks a snapshot in a stored file. */
bool snapshot_check_stored(const json_t *snapshot, GError **error);

/* Each checks an object and gives a new one in canonical form. */
json_t *snapshot_read(const json_t *given, GError **error);
json_t *snapshot_ref_read(const json_t *given, GError **error);
json_t *statistics_file_read(const json_t *given, GError **error);
json_t *partition_statistics_file_read(const json_t *given, GError **error);
json_t *encryption_key_read(const json_t *given, GError **error);

bool snapshot_ref_is_branch(const json_t *ref);
