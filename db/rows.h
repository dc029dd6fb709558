/* The result of a query, which outlives its connection. Threads may share it. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct DbRows DbRows;

DbRows *db_rows_ref(DbRows *rows);
void db_rows_unref(DbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbRows, db_rows_unref)

size_t db_row_count(const DbRows *rows);

/* SQL's NULL reads as NULL and as 0. The text belongs to `rows`. */
const char *db_get_text(const DbRows *rows, size_t row, size_t column);
int64_t db_get_int(const DbRows *rows, size_t row, size_t column);

/* For drivers, which add the values row by row. */
DbRows *db_rows_new(size_t columns);
void db_rows_add(DbRows *rows, const char *value);
