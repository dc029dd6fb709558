#include "maintenance/job.h"

#include "base/clock.h"

#define LEASE_MS (15 * SECOND_MS)
#define MAX_BACKOFF_MS (6 * HOUR_MS)

/* ERR_STALE if another worker has leased the job since attempt `held`, or it is gone. */
static bool set_due(const Job *job, int64_t held, int64_t due_ms, const char *reason,
                    GError **error)
{
    g_autoptr(DbConn) txn = db_begin(job->service->db, DB_LOCK_ROWS, error);
    if (!txn)
        return false;

    db_guard(txn, ERR_STALE,
             "UPDATE job SET attempts = $3, due_ms = $4, last_error = coalesce($5, last_error)"
             " WHERE entity_id = $1 AND kind = 'purge' AND attempts = $2",
             db_int(job->entity_id), db_int(held), db_int(job->attempts), db_int(due_ms),
             db_text(reason));
    return db_commit(txn, error);
}

static DbRows *find_due(const Job *job, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(job->service->db, error);
    if (!conn)
        return NULL;
    return db_query(conn, error,
                    "SELECT entity_id, attempts FROM job WHERE due_ms <= $1 AND kind = 'purge'"
                    " ORDER BY due_ms LIMIT 1",
                    db_int(clock_now_ms()));
}

bool job_lease(Job *job, GError **error)
{
    for (;;) {
        g_autoptr(DbRows) due = find_due(job, error);

        job->entity_id = 0;
        if (!due || db_row_count(due) == 0)
            return due != NULL;

        job->entity_id = db_get_int(due, 0, 0);
        job->attempts = db_get_int(due, 0, 1) + 1;
        job->renewed_ms = clock_now_ms();
        if (set_due(job, job->attempts - 1, job->renewed_ms + LEASE_MS, NULL, error))
            return true;
        if (!error_is(*error, ERR_STALE))
            return false;
        g_clear_error(error);
    }
}

bool job_continue(Job *job, GError **error)
{
    int64_t now = clock_now_ms();

    if (*job->stopping)
        return fail(error, ERR_UNAVAILABLE, "The server is shutting down");
    if (now - job->renewed_ms < LEASE_MS / 3)
        return true;
    job->renewed_ms = now;
    return set_due(job, job->attempts, now + LEASE_MS, NULL, error);
}

void job_finish(const Job *job, DbConn *txn)
{
    db_guard(txn, ERR_STALE,
             "DELETE FROM job WHERE entity_id = $1 AND kind = 'purge' AND attempts = $2",
             db_int(job->entity_id), db_int(job->attempts));
}

bool job_postpone(const Job *job, const char *reason, GError **error)
{
    int64_t backoff = MIN(SECOND_MS << MIN(job->attempts - 1, 20), MAX_BACKOFF_MS);
    g_autofree char *text = g_utf8_make_valid(reason, -1);

    return set_due(job, job->attempts, clock_now_ms() + backoff, text, error);
}
