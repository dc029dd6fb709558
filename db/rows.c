#include "db/rows.h"

struct DbRows {
    size_t columns;
    GPtrArray *values; /* point into `text` */
    GStringChunk *text;
};

DbRows *db_rows_new(size_t columns)
{
    DbRows *rows = g_atomic_rc_box_new0(DbRows);

    rows->columns = columns;
    rows->values = g_ptr_array_sized_new((guint)columns);
    rows->text = g_string_chunk_new(1024);
    return rows;
}

void db_rows_add(DbRows *rows, const char *value)
{
    g_ptr_array_add(rows->values, value ? g_string_chunk_insert(rows->text, value) : NULL);
}

static void rows_clear(void *data)
{
    DbRows *rows = data;

    g_ptr_array_unref(rows->values);
    g_string_chunk_free(rows->text);
}

DbRows *db_rows_ref(DbRows *rows)
{
    return g_atomic_rc_box_acquire(rows);
}

void db_rows_unref(DbRows *rows)
{
    g_atomic_rc_box_release_full(rows, rows_clear);
}

size_t db_row_count(const DbRows *rows)
{
    return rows->columns ? rows->values->len / rows->columns : 0;
}

const char *db_get_text(const DbRows *rows, size_t row, size_t column)
{
    g_assert(row < db_row_count(rows) && column < rows->columns);
    return rows->values->pdata[row * rows->columns + column];
}

int64_t db_get_int(const DbRows *rows, size_t row, size_t column)
{
    const char *text = db_get_text(rows, row, column);

    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}
