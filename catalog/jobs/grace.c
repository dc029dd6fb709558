#include "catalog/jobs/grace.h"

void grace_begin(DbConn *txn, int64_t job_id, int64_t table_id, int64_t end_ms,
                 const json_t *excerpt)
{
    g_autofree char *text = json_text(excerpt);

    db_write(txn,
             "INSERT INTO job_grace (job_id, entity_id, end_ms, excerpt) VALUES ($1, $2, $3, $4)",
             db_int(job_id), db_int(table_id), db_int(end_ms), db_text(text));
}

static json_t *read_excerpt(const DbRows *rows, size_t row, GError **error)
{
    return json_loads(db_get_text(rows, row, 0), 0, NULL)
               ?: fail_null(error, ERR_DATABASE, "A job's list of snapshots is damaged");
}

bool grace_load(Db *db, int64_t job_id, int64_t *end_ms, json_t **excerpt, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(db, error);
    g_autoptr(DbRows) rows =
        conn ? db_query(conn, error, "SELECT excerpt, end_ms FROM job_grace WHERE job_id = $1",
                        db_int(job_id))
             : NULL;

    if (!rows || db_row_count(rows) == 0)
        return rows != NULL;
    *end_ms = db_get_int(rows, 0, 1);
    *excerpt = read_excerpt(rows, 0, error);
    return *excerpt != NULL;
}

json_t *grace_outlasting(Db *db, int64_t table_id, int64_t time_ms, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(db, error);
    g_autoptr(DbRows) rows =
        conn ? db_query(conn, error,
                        "SELECT excerpt FROM job_grace WHERE entity_id = $1 AND end_ms > $2",
                        db_int(table_id), db_int(time_ms))
             : NULL;
    g_autoptr(json_t) excerpts = json_array();

    for (size_t row = 0; rows && row < db_row_count(rows); row++)
        if (json_array_append_new(excerpts, read_excerpt(rows, row, error)) != 0)
            return NULL;
    return rows ? g_steal_pointer(&excerpts) : NULL;
}

void grace_cut_short(DbConn *txn, int64_t table_id)
{
    db_write(txn,
             "UPDATE job SET due_ms = 0 WHERE entity_id = $1 AND kind <> 'purge' AND running = 0",
             db_int(table_id));
    db_write(txn, "UPDATE job_grace SET end_ms = 0 WHERE entity_id = $1", db_int(table_id));
}
