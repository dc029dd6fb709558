/*
 * The life of a table or a view as one JSON object: `create` is the request that makes it, absent
 * for a staged table; `commits` is an array of commits, each an array of changes; and `view` is
 * true for a view.
 */
#pragma once

#include "iceberg/metadata/metadata.h"

/* Adds the histories in tests/fuzz/seeds, the table's once for each format version. */
void history_seeds(GPtrArray *seeds);

/*
 * Adds each state's document (GBytes *) to `documents`, and aborts if one cannot be read back.
 * A refused commit is left out. True if none was refused.
 */
bool history_play(GBytes *history, GPtrArray *documents);

/* Aborts unless metadata_parse() accepts `document`. */
void assert_readable(MetadataKind kind, GBytes *document);
