/* A scope guard for pthread mutexes, which ThreadSanitizer sees and GMutex it does not. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

typedef pthread_mutex_t *HeldMutex;

/* Holds `mutex` until the enclosing scope ends. */
#define LOCK_GUARD(mutex)                                                                          \
    __attribute__((cleanup(lock_release), unused)) HeldMutex G_PASTE(guard_, __LINE__) =           \
        lock_acquire(mutex)

/* The time `ms` from now, for pthread_cond_clockwait() with CLOCK_MONOTONIC. */
static inline struct timespec deadline_in(int64_t ms)
{
    int64_t us = g_get_monotonic_time() + ms * 1000;

    return (struct timespec){ .tv_sec = us / G_USEC_PER_SEC,
                              .tv_nsec = us % G_USEC_PER_SEC * 1000 };
}
