/* Finds a top-level column in a file's schema, and converts its values to the wanted type. */
#pragma once

#include "iceberg/parquet/format.h"
#include "iceberg/parquet/parquet_reader.h"
#include "iceberg/parquet/thrift.h"

typedef struct {
    ThriftList elements; /* the tree below the root, flattened depth first */
    uint64_t leaves;     /* each has a chunk in every row group */
    bool has_ids;
} FileSchema;

/* Checks that the footer's schema is a whole tree. It borrows from the footer. */
bool file_schema_read(const ThriftStruct *footer, FileSchema *schema, GError **error);

/* False if there is no such column. `*leaf` is the position of its first chunk in a row group. */
bool file_schema_find(const FileSchema *schema, const ParquetField *field, ThriftStruct *element,
                      uint64_t *leaf);

typedef struct {
    PhysicalType type;
    bool optional;
    int64_t stored_unit; /* of a time, in nanoseconds */
    int64_t wanted_unit;
} StoredColumn;

/* ERR_UNSUPPORTED unless the column that `element` describes can be read as `wanted`. */
bool stored_column_init(StoredColumn *column, const ThriftStruct *element, TypeId wanted,
                        GError **error);

/* Converts a stored value in place. A time that its new unit cannot hold is ERR_UNSUPPORTED. */
bool stored_column_convert(const StoredColumn *column, Datum *value, GError **error);
