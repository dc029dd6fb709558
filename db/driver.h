/* What db.c needs from a database. Nothing outside db/ includes this. */
#pragma once

#include "base/clock.h"
#include "db/db.h"

/* The longest wait for a connection, a lock or an answer. */
#define DB_TIMEOUT_MS (20 * SECOND_MS)

typedef enum {
    STATEMENT_PLAIN,
    STATEMENT_GUARD,  /* must change a row */
    STATEMENT_COMMIT, /* comes last in its batch */
} StatementKind;

typedef struct {
    StatementKind kind;
    ErrorCode guard_code;
    const char *sql;
    DbParam *params;
    int param_count;
} Statement;

typedef struct {
    const char *begin;
    const char *lock_structure;        /* NULL if `begin` already excludes every other writer */
    const char *const *prepare_schema; /* run before the first migration; ends in NULL */
    const char *find_schema;           /* gives a row if table schema_version exists */

    void *(*connect)(const char *address, GError **error);
    void (*disconnect)(void *session);

    /* Whether an idle session is still connected, as far as can be told without waiting. */
    bool (*is_alive)(void *session);

    /*
     * Runs the statements in order until one fails, and returns the last one's rows. A failure
     * is ERR_OUTCOME_UNKNOWN if a COMMIT among them may have taken effect.
     */
    DbRows *(*run)(void *session, const Statement *batch, size_t count, GError **error);

    /* Ends any open transaction. False means that the session must not be used again. */
    bool (*roll_back)(void *session);
} Driver;

extern const Driver postgres_driver;
extern const Driver sqlite_driver;

/* The error of a guard that changed no row. */
static inline bool fail_guard(const Statement *guard, GError **error)
{
    return fail(error, guard->guard_code, "Another request made a conflicting change first");
}

/* Brings the schema up to date, under the structure lock. */
bool db_migrate(Db *db, const Driver *driver, GError **error);
