#include "maintenance/workers.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "maintenance/purge.h"
#include "maintenance/sweep.h"

#define JOB_THREADS 4
#define POLL_MS 500
#define POLL_AFTER_FAILURE_MS (2 * SECOND_MS)
#define SWEEP_MS MINUTE_MS

struct Workers {
    const Service *service;
    pthread_t threads[JOB_THREADS + 1];
    pthread_mutex_t polling; /* one idle thread asks the database; the others wait their turn */

    pthread_mutex_t mutex;
    pthread_cond_t stop;
    atomic_bool stopping;
};

static void pause_for(Workers *workers, int64_t ms)
{
    struct timespec deadline = deadline_in(ms);
    LOCK_GUARD(&workers->mutex);

    while (!workers->stopping)
        if (pthread_cond_clockwait(&workers->stop, &workers->mutex, CLOCK_MONOTONIC, &deadline))
            break;
}

/* False once the server is stopping. */
static bool await_job(Workers *workers, Job *job)
{
    LOCK_GUARD(&workers->polling);

    while (!workers->stopping) {
        g_autoptr(GError) error = NULL;

        if (!job_lease(job, &error))
            log_warning("Cannot look for due jobs: %s", error->message);
        else if (job->entity_id)
            return true;
        pause_for(workers, error ? POLL_AFTER_FAILURE_MS : POLL_MS);
    }
    return false;
}

static void *run_jobs(void *data)
{
    Workers *workers = data;
    Job job = { workers->service, &workers->stopping };

    pthread_setname_np(pthread_self(), "kochab-jobs");
    while (await_job(workers, &job)) {
        g_autoptr(GError) error = NULL;

        if (purge_run(&job, &error))
            continue;
        log_warning("A purge will be tried again: %s", error->message);
        /* If this fails too, the job falls due when its lease ends. */
        job_postpone(&job, error->message, NULL);
    }
    return NULL;
}

static void *run_sweeps(void *data)
{
    Workers *workers = data;

    pthread_setname_np(pthread_self(), "kochab-sweep");
    while (!workers->stopping) {
        g_autoptr(GError) error = NULL;

        if (!sweep_database(workers->service->db, &workers->stopping, &error))
            log_warning("Cannot remove expired rows: %s", error->message);
        pause_for(workers, SWEEP_MS);
    }
    return NULL;
}

Workers *workers_start(const Service *service)
{
    Workers *workers = g_new0(Workers, 1);

    workers->service = service;
    pthread_mutex_init(&workers->polling, NULL);
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->stop, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(workers->threads); i++)
        if (pthread_create(&workers->threads[i], NULL, i < JOB_THREADS ? run_jobs : run_sweeps,
                           workers) != 0)
            g_error("cannot start a thread");
    return workers;
}

static void signal_stop(Workers *workers)
{
    LOCK_GUARD(&workers->mutex);

    workers->stopping = true;
    pthread_cond_broadcast(&workers->stop);
}

void workers_stop(Workers *workers)
{
    signal_stop(workers);
    for (size_t i = 0; i < G_N_ELEMENTS(workers->threads); i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->stop);
    pthread_mutex_destroy(&workers->mutex);
    pthread_mutex_destroy(&workers->polling);
    g_free(workers);
}
