#include <sqlite3.h>

#include "db/driver.h"

typedef struct {
    sqlite3 *handle;
    GHashTable *prepared; /* SQL text to sqlite3_stmt */
} Session;

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static void session_disconnect(void *data)
{
    Session *session = data;

    g_hash_table_unref(session->prepared);
    sqlite3_close(session->handle);
    g_free(session);
}

/* Switching a new file to WAL does not use the busy handler, so two starts at once need this. */
static int configure(sqlite3 *handle)
{
    const char *settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                           "PRAGMA foreign_keys = ON";
    int64_t deadline = g_get_monotonic_time() + DB_TIMEOUT_MS * 1000;
    int status;

    sqlite3_busy_timeout(handle, DB_TIMEOUT_MS);
    while ((status = sqlite3_exec(handle, settings, NULL, NULL, NULL)) == SQLITE_BUSY &&
           g_get_monotonic_time() < deadline)
        sqlite3_sleep(5);
    return status;
}

static void *session_connect(const char *path, GError **error)
{
    Session *session = g_new0(Session, 1);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

    session->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    if (sqlite3_open_v2(path, &session->handle, flags, NULL) != SQLITE_OK ||
        configure(session->handle) != SQLITE_OK) {
        fail(error, ERR_UNAVAILABLE, "Cannot open %s: %s", path, sqlite3_errmsg(session->handle));
        g_clear_pointer(&session, session_disconnect);
    }
    return session;
}

static bool session_is_alive(void *session)
{
    return true;
}

static sqlite3_stmt *prepare(Session *session, const char *sql)
{
    sqlite3_stmt *prepared = g_hash_table_lookup(session->prepared, sql);
    if (prepared)
        return prepared;

    /* To SQLite, $2 is a name and ?2 a position. */
    g_autofree char *numbered = g_strdelimit(g_strdup(sql), "$", '?');
    if (sqlite3_prepare_v3(session->handle, numbered, -1, SQLITE_PREPARE_PERSISTENT, &prepared,
                           NULL) == SQLITE_OK)
        g_hash_table_insert(session->prepared, g_strdup(sql), prepared);
    return prepared;
}

static int bind(sqlite3_stmt *prepared, int position, const DbParam *param)
{
    if (param->null)
        return sqlite3_bind_null(prepared, position);
    if (param->type == DB_TYPE_INT)
        return sqlite3_bind_int64(prepared, position, param->integer);
    return sqlite3_bind_text(prepared, position, param->text, -1, SQLITE_STATIC);
}

/* Adds at most `limit` rows. Gives SQLITE_ROW if there may be more. */
static int step(sqlite3_stmt *prepared, DbRows *rows, size_t limit)
{
    int status = SQLITE_ROW;

    for (size_t row = 0; row < limit && (status = sqlite3_step(prepared)) == SQLITE_ROW; row++)
        for (int i = 0; i < sqlite3_column_count(prepared); i++)
            db_rows_add(rows, (const char *)sqlite3_column_text(prepared, i));
    return status;
}

static bool execute(sqlite3_stmt *prepared, const Statement *statement, DbRows *rows)
{
    for (int i = 0; i < statement->param_count; i++)
        if (bind(prepared, i + 1, &statement->params[i]) != SQLITE_OK)
            return false;

    return step(prepared, rows, SIZE_MAX) == SQLITE_DONE;
}

static bool run_one(Session *session, const Statement *statement, GError **error)
{
    sqlite3_stmt *prepared = prepare(session, statement->sql);
    if (!prepared)
        return fail(error, ERR_DATABASE, "SQLite: %s", sqlite3_errmsg(session->handle));

    g_autoptr(DbRows) rows = db_rows_new((size_t)sqlite3_column_count(prepared));
    bool done = execute(prepared, statement, rows);
    if (!done) {
        /* A commit whose sync failed may still be found in the log after a restart. */
        ErrorCode code = statement->kind == STATEMENT_COMMIT ? ERR_OUTCOME_UNKNOWN : ERR_DATABASE;
        fail(error, code, "SQLite: %s", sqlite3_errmsg(session->handle));
    } else if ((statement->kind == STATEMENT_GUARD && sqlite3_changes(session->handle) == 0) ||
               (statement->kind == STATEMENT_EXPECT && db_row_count(rows) == 0)) {
        done = fail_guard(statement, error);
    } else if (statement->rows) {
        *statement->rows = g_steal_pointer(&rows);
    }
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    return done;
}

static bool session_run(void *session, const Statement *batch, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (!run_one(session, &batch[i], error))
            return false;
    return true;
}

static bool session_scan(void *data, const char *sql, DbVisitor *visit, void *context,
                         GError **error)
{
    Session *session = data;
    sqlite3_stmt *prepared = prepare(session, sql);
    int status = prepared ? SQLITE_ROW : SQLITE_ERROR;
    bool going = true;

    while (going && status == SQLITE_ROW) {
        g_autoptr(DbRows) rows = db_rows_new((size_t)sqlite3_column_count(prepared));

        status = step(prepared, rows, SCAN_ROWS);
        going = visit(rows, context, error);
    }
    if (going && status != SQLITE_DONE)
        going = fail(error, ERR_DATABASE, "SQLite: %s", sqlite3_errmsg(session->handle));
    sqlite3_reset(prepared);
    return going;
}

static bool session_roll_back(void *data)
{
    Session *session = data;

    return sqlite3_get_autocommit(session->handle) ||
           sqlite3_exec(session->handle, "ROLLBACK", NULL, NULL, NULL) == SQLITE_OK;
}

const Driver sqlite_driver = {
    .begin = "BEGIN IMMEDIATE",
    .prepare_schema = (const char *const[]){ NULL },
    .find_schema = "SELECT 1 FROM sqlite_master WHERE name = 'schema_version'",
    .serial_key = "INTEGER PRIMARY KEY",
    .begin_snapshot = "BEGIN",
    .list_columns = "SELECT name, type IN ('BIGINT', 'INTEGER'), type = 'INTEGER'"
                    " FROM pragma_table_info($1) ORDER BY cid",
    .list_damage = "SELECT * FROM pragma_integrity_check(10) WHERE integrity_check <> 'ok'"
                   " UNION SELECT 'table ' || \"table\" || ' refers to a missing row of ' || parent"
                   " FROM pragma_foreign_key_check",
    .connect = session_connect,
    .disconnect = session_disconnect,
    .is_alive = session_is_alive,
    .run = session_run,
    .scan = session_scan,
    .roll_back = session_roll_back,
};
