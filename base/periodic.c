#include "base/periodic.h"

#include <stdbool.h>

#include "base/lock.h"

struct Periodic {
    PeriodicStep *step;
    void *data;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stop;
    atomic_bool stopping;
};

static void *repeat(void *data)
{
    Periodic *periodic = data;

    while (!periodic->stopping) {
        struct timespec next = deadline_in(periodic->step(periodic->data, &periodic->stopping));
        LOCK_GUARD(&periodic->mutex);

        if (!periodic->stopping)
            pthread_cond_clockwait(&periodic->stop, &periodic->mutex, CLOCK_MONOTONIC, &next);
    }
    return NULL;
}

Periodic *periodic_start(const char *name, PeriodicStep *step, void *data)
{
    Periodic *periodic = g_new0(Periodic, 1);

    periodic->step = step;
    periodic->data = data;
    pthread_mutex_init(&periodic->mutex, NULL);
    pthread_cond_init(&periodic->stop, NULL);
    if (pthread_create(&periodic->thread, NULL, repeat, periodic) != 0)
        g_error("cannot start a thread");
    pthread_setname_np(periodic->thread, name);
    return periodic;
}

void periodic_stop(Periodic *periodic)
{
    pthread_mutex_lock(&periodic->mutex);
    periodic->stopping = true;
    pthread_cond_signal(&periodic->stop);
    pthread_mutex_unlock(&periodic->mutex);

    pthread_join(periodic->thread, NULL);
    pthread_cond_destroy(&periodic->stop);
    pthread_mutex_destroy(&periodic->mutex);
    g_free(periodic);
}
