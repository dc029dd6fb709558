#include "maintenance/attempt.h"

#include "base/log.h"
#include "maintenance/expiry.h"
#include "maintenance/orphans.h"
#include "maintenance/purge.h"

/* With the pauses between them, these take 15 seconds and a day and a half. */
#define MAX_ATTEMPTS 5
#define MAX_ATTEMPTS_OWING 20

static bool run(Job *job, GError **error)
{
    const char *invalid = json_get_string(job->options, "invalid");

    job->warehouse = warehouse_load_with(job->service, job->entity_id, &job->table, error);
    if (!job->warehouse)
        return false;
    if (invalid)
        return fail(error, ERR_VALIDATION, "%s", invalid);
    if (g_str_equal(job->kind, JOB_PURGE))
        return purge_run(job, error);
    /* The job itself may be what brings the server down, for want of memory. */
    if (job->attempts > MAX_ATTEMPTS_OWING)
        return fail(error, ERR_UNPROCESSABLE, "It was begun %d times, and never came to an end",
                    MAX_ATTEMPTS_OWING);
    if (g_str_equal(job->kind, JOB_EXPIRE))
        return expiry_run(job, error);
    if (g_str_equal(job->kind, JOB_ORPHANS))
        return orphans_run(job, error);
    return fail(error, ERR_UNSUPPORTED, "This server knows no job of kind %s", job->kind);
}

static bool table_may_have_changed(const Job *job)
{
    g_autoptr(Entity) now = NULL;
    g_autoptr(Warehouse) warehouse = warehouse_load_with(job->service, job->entity_id, &now, NULL);

    return !warehouse || !job->table || now->version != job->table->version;
}

static bool may_pass(const Job *job, const GError *error)
{
    /* Someone else may have expired a snapshot while it was read. */
    if (error_is(error, ERR_NOT_FOUND))
        return table_may_have_changed(job);
    return error_is(error, ERR_BUSY) || error_is(error, ERR_UNAVAILABLE) ||
           error_is(error, ERR_IO) || error_is(error, ERR_STORE) || error_is(error, ERR_DATABASE) ||
           error_is(error, ERR_OUTCOME_UNKNOWN) || error_is(error, ERR_STALE) ||
           error_is(error, ERR_COMMIT_CONFLICT);
}

/* A purge never gives up, since nobody can ask for it again. */
static bool is_worth_repeating(const Job *job, const GError *error)
{
    int64_t most = job->owes_deletion || !job->table ? MAX_ATTEMPTS_OWING : MAX_ATTEMPTS;

    return g_str_equal(job->kind, JOB_PURGE) || *job->stopping ||
           (job->attempts < most && may_pass(job, error));
}

void job_attempt(Job *job)
{
    g_autoptr(GError) error = NULL;
    if (run(job, &error))
        return;

    /* If the outcome cannot be stored, the job falls due when its lease ends. */
    if (is_worth_repeating(job, error)) {
        log_warning("Job %" PRId64 " (%s) will be tried again: %s", job->id, job->kind,
                    error->message);
        job_postpone(job, error->message, NULL);
    } else {
        log_warning("Job %" PRId64 " (%s) has failed: %s", job->id, job->kind, error->message);
        job_finish(job, error->message, NULL);
    }
}
