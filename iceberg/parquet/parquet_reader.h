/*
 * Reads top-level string, long, date and timestamp columns from a Parquet file of any engine,
 * fetching only the footer and the wanted columns.
 *
 * Damage is ERR_CORRUPT. A type, encoding or codec that we do not read is ERR_UNSUPPORTED, with its
 * name. A file past one of these limits is ERR_TOO_LARGE.
 */
#pragma once

#include "iceberg/datum.h"

#define PARQUET_MAX_FOOTER_BYTES (64 * 1024 * 1024)
#define PARQUET_MAX_CHUNK_BYTES (1024 * 1024 * 1024) /* one column of one row group, as stored */
#define PARQUET_MAX_PAGE_BYTES (256 * 1024 * 1024)   /* once decompressed */
#define PARQUET_MAX_ROWS 100000000                   /* a few bytes can hold any number of nulls */

/* Gives `length` bytes from `offset`, or fewer if the file ends first. Its errors pass through. */
typedef GBytes *(*ParquetReadRange)(void *source, int64_t offset, size_t length, GError **error);

typedef struct ParquetReader ParquetReader;

/* Reads the footer. `source` must outlive the reader. */
ParquetReader *parquet_reader_open(ParquetReadRange read, void *source, int64_t file_size,
                                   GError **error);
void parquet_reader_free(ParquetReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParquetReader, parquet_reader_free)

/* A column to read. */
typedef struct {
    int32_t field_id;
    /* From the table's name mapping, ending in NULL; or NULL. Used only if the file has no ids. */
    const char *const *names;
    /* A string, long, date or timestamp. Stored times are converted to its unit, rounding down. */
    TypeId type;
} ParquetField;

/* Whether the file has the column. If not, Iceberg takes it from the partition or the default. */
bool parquet_reader_has(const ParquetReader *reader, const ParquetField *field);

/* `row` lasts until the call returns. False, with an error, stops the reading. */
typedef bool (*ParquetVisitor)(const Datum *row, void *context, GError **error);

/*
 * Visits every row in order, with one value for each of `fields`: null where the file lacks the
 * column. Strings are the stored bytes, not checked to be UTF-8. Damage may show only after some
 * rows were visited. A file without ids is ERR_UNSUPPORTED if none of `fields` has names.
 */
bool parquet_reader_scan(const ParquetReader *reader, const ParquetField *fields, size_t count,
                         ParquetVisitor visit, void *context, GError **error);
