/* The schema's tables, as the database has them now. Nothing outside db/ includes this. */
#pragma once

#include "db/db.h"

typedef struct {
    char *name;
    GString *columns; /* their names, joined by commas */
    size_t width;
    bool *is_integer; /* for each column; the others are text */
    bool has_serial_key;
} DbTable;

/*
 * A new array of DbTable, each after those that it refers to, for a database at this schema
 * version. A missing one is ERR_CORRUPT.
 */
GPtrArray *db_tables_read(DbConn *conn, int64_t version, GError **error);
