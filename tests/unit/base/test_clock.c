#include "tests/unit/harness.h"

#include "base/clock.h"

static int64_t parsed(const char *text)
{
    int64_t ms = 0;

    return duration_parse(text, &ms, NULL) ? ms : -1;
}

START_TEST(durations_add_up_their_parts)
{
    ck_assert_int_eq(parsed("0s"), 0);
    ck_assert_int_eq(parsed("250ms"), 250);
    ck_assert_int_eq(parsed("1h30m"), 90 * MINUTE_MS);
    ck_assert_int_eq(parsed("7d"), 7 * DAY_MS);
}
END_TEST

START_TEST(a_duration_with_no_clear_meaning_is_refused)
{
    const char *const texts[] = { "",     "15", "m",   "-1s",    "1.5h",
                                  "1h30", "1w", "1 h", "36501d", "99999999999999999999s" };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert_msg(parsed(texts[i]) == -1, "%s", texts[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, durations_add_up_their_parts);
    tcase_add_test(tests, a_duration_with_no_clear_meaning_is_refused);
}
