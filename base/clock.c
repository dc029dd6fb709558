#include "base/clock.h"

#include <string.h>

#define MAX_DURATION_MS (36500 * DAY_MS)

int64_t clock_now_ms(void)
{
    return g_get_real_time() / 1000;
}

/* Steps over the unit at `*text` and returns its length in milliseconds, or 0 if there is none. */
static int64_t read_unit(char **text)
{
    static const struct {
        const char *suffix;
        int64_t ms;
    } units[] = {
        { "ms", 1 }, { "s", SECOND_MS }, { "m", MINUTE_MS }, { "h", HOUR_MS }, { "d", DAY_MS },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_prefix(*text, units[i].suffix)) {
            *text += strlen(units[i].suffix);
            return units[i].ms;
        }
    }
    return 0;
}

bool duration_parse(const char *text, int64_t *ms, GError **error)
{
    const char *next = text;
    int64_t total = 0;

    do {
        char *end = NULL;
        uint64_t count = g_ascii_strtoull(next, &end, 10);
        int64_t unit = g_ascii_isdigit(*next) ? read_unit(&end) : 0;

        if (unit == 0)
            return fail(error, ERR_USAGE, "\"%s\" is not a duration such as 30s, 15m, 1h or 7d",
                        text);
        if (count > (uint64_t)((MAX_DURATION_MS - total) / unit))
            return fail(error, ERR_USAGE, "duration \"%s\" is longer than 100 years", text);
        total += (int64_t)count * unit;
        next = end;
    } while (*next);
    *ms = total;
    return true;
}
