/* A thread that repeats one step until it is stopped. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef struct Periodic Periodic;

/* Returns the milliseconds to wait before the next step. A long step watches `stopping`. */
typedef int64_t PeriodicStep(void *data, const atomic_bool *stopping);

/* `name` is the thread's, of at most 15 bytes. */
Periodic *periodic_start(const char *name, PeriodicStep *step, void *data);

/* Waits for a running step, and frees the thread. */
void periodic_stop(Periodic *periodic);
