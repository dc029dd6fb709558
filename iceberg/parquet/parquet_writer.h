/* Writes a Parquet file of flat string, date and timestamp columns, in memory, with zstd. */
#pragma once

#include "iceberg/datum.h"
#include "iceberg/metrics.h"

#define PARQUET_MAX_VALUE_BYTES (128 * 1024 * 1024)

typedef struct {
    int32_t field_id;
    const char *name;
    TypeId type; /* a string, a date, or one of the four timestamps */
    bool required;
} ParquetColumn;

typedef struct ParquetWriter ParquetWriter;

/* Copies `columns`. None at all, or one of another type, is ERR_UNSUPPORTED. */
ParquetWriter *parquet_writer_new(const ParquetColumn *columns, size_t count, GError **error);
void parquet_writer_free(ParquetWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParquetWriter, parquet_writer_free)

/*
 * Copies one value for each column. A null in a required column, a string that is not UTF-8 or a
 * date beyond 32 bits is ERR_BAD_REQUEST, and a string past the limit above is ERR_TOO_LARGE.
 * After an error the writer is as it was.
 */
bool parquet_writer_add(ParquetWriter *writer, const Datum *row, GError **error);

/*
 * The file, and in `*metrics` what its manifest entry needs. Bounds of strings are cut to 16
 * characters, as Iceberg does by default. Call it once.
 */
GBytes *parquet_writer_finish(ParquetWriter *writer, FileMetrics **metrics);
