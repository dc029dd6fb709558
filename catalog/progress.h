/* How long work tells its caller that it goes on, and learns that it must stop. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *step; /* a constant, such as "reading" */
    int64_t files;    /* done in that step */
    bool (*heard)(void *context, GError **error);
    void *context;
} Progress;

/* False if the work must stop. `progress` may be NULL. */
static inline bool progress_add(Progress *progress, const char *step, int64_t files, GError **error)
{
    if (!progress)
        return true;
    progress->files = files + (g_strcmp0(progress->step, step) == 0 ? progress->files : 0);
    progress->step = step;
    return progress->heard(progress->context, error);
}
