/* Wall-clock time and durations, in milliseconds. */
#pragma once

#include "base/error.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

int64_t clock_now_ms(void);

/* Reads "250ms", "30s", "15m", "1h30m" or "7d", up to 100 years. Anything else is ERR_USAGE. */
bool duration_parse(const char *text, int64_t *ms, GError **error);
