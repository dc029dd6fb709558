#include "client/backoff.h"

#include "base/clock.h"

#define FIRST_PAUSE_MS 25

void backoff_pause(int failures)
{
    int64_t longest_ms = MIN(FIRST_PAUSE_MS << MIN(failures, 10), SECOND_MS);

    g_usleep((gulong)(g_random_double_range(0.25, 1) * (double)longest_ms * 1000));
}
