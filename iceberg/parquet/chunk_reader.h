/* Reads one flat column of one row group, decompressing one page at a time. */
#pragma once

#include "iceberg/datum.h"
#include "iceberg/parquet/format.h"

typedef struct ChunkReader ChunkReader;

/* Takes a reference to `chunk`, whose pages hold `values` values and nulls in all. */
ChunkReader *chunk_reader_new(GBytes *chunk, PhysicalType type, bool optional, int64_t compression,
                              int64_t values, GError **error);
void chunk_reader_free(ChunkReader *reader);

/* The next value as it is stored, which lasts until the next call. An INT96 is its 12 bytes. */
bool chunk_reader_next(ChunkReader *reader, Datum *value, GError **error);
