/* Running many blocking tasks at once, such as reads from an object store. */
#pragma once

#include "base/error.h"

/* Threads that all calls together may add. A call that finds none free does its work alone. */
#define PARALLEL_MAX_HELPERS 64

/* Tasks run at the same time, so each writes only what belongs to its `index`. */
typedef bool ParallelTask(size_t index, void *context, GError **error);

/*
 * Runs `task` for each index below `count`, at most `width` at a time, and returns when none is
 * running. Tasks start in order. After one fails no more start, and its error is returned.
 */
bool parallel_for(size_t count, size_t width, ParallelTask *task, void *context, GError **error);
