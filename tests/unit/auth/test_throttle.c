#include "tests/unit/harness.h"

#include "auth/throttle.h"
#include "base/clock.h"

static int guesses_admitted(Throttle *throttle, const char *key, int64_t now_ms)
{
    int admitted = 0;

    for (int i = 0; i < 100; i++)
        admitted += throttle_admit(throttle, key, true, now_ms);
    return admitted;
}

START_TEST(tries_come_back_one_every_ten_seconds_up_to_ten)
{
    Throttle *throttle = throttle_new();

    ck_assert_int_eq(guesses_admitted(throttle, "a", 0), 10);
    ck_assert(!throttle_admit(throttle, "a", false, 10 * SECOND_MS - 1));
    ck_assert_int_eq(guesses_admitted(throttle, "a", 10 * SECOND_MS), 1);
    ck_assert_int_eq(guesses_admitted(throttle, "a", 40 * SECOND_MS), 3);
    ck_assert_int_eq(guesses_admitted(throttle, "a", DAY_MS), 10);
    throttle_free(throttle);
}
END_TEST

START_TEST(successes_neither_use_tries_nor_give_them_back)
{
    Throttle *throttle = throttle_new();

    ck_assert(throttle_admit(throttle, "a", true, 0));
    for (int i = 0; i < 100; i++)
        ck_assert(throttle_admit(throttle, "a", false, 0));
    ck_assert_int_eq(guesses_admitted(throttle, "a", 0), 9);
    throttle_free(throttle);
}
END_TEST

/* So many keys that hundreds share a slot with an earlier one. */
START_TEST(blocked_keys_never_block_another)
{
    Throttle *throttle = throttle_new();

    for (int i = 0; i < 4000; i++) {
        g_autofree char *key = g_strdup_printf("%d", i);
        int admitted = 0;

        while (throttle_admit(throttle, key, true, 0))
            admitted++;
        ck_assert_int_eq(admitted, 10);
    }
    throttle_free(throttle);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, tries_come_back_one_every_ten_seconds_up_to_ten);
    tcase_add_test(tests, successes_neither_use_tries_nor_give_them_back);
    tcase_add_test(tests, blocked_keys_never_block_another);
}
