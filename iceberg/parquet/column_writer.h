/* One column of a file being written: its pages, its statistics and its parts of the footer. */
#pragma once

#include "iceberg/parquet/parquet_writer.h"

typedef struct ColumnWriter ColumnWriter;

/* These two give the errors of parquet_writer_new() and parquet_writer_add(). */
ColumnWriter *column_writer_new(const ParquetColumn *column, GError **error);
bool column_writer_check(const ColumnWriter *writer, const Datum *value, GError **error);
void column_writer_free(ColumnWriter *writer);

/* Adds a value that was checked. */
void column_writer_add(ColumnWriter *writer, const Datum *value);

/*
 * Ends a row group: appends the column's pages to `file` and their ColumnChunk to `footer`.
 * Gives their size before compression.
 */
int64_t column_writer_flush(ColumnWriter *writer, GString *file, GString *footer);

/* Appends the column's SchemaElement. */
void column_writer_put_schema(const ColumnWriter *writer, GString *footer);

/* Covers all that was flushed. The caller owns the bounds. */
ColumnMetrics column_writer_metrics(const ColumnWriter *writer);
