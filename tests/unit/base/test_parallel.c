#include "tests/unit/harness.h"

#include <pthread.h>

#include "base/parallel.h"

static bool count_run(size_t index, void *runs, GError **error)
{
    ((int *)runs)[index]++;
    return index != 500 || fail(error, ERR_IO, "task %zu failed", index);
}

START_TEST(every_task_runs_once_at_any_width)
{
    int runs[400] = { 0 };

    ck_assert(parallel_for(0, 8, count_run, runs, NULL));
    ck_assert(parallel_for(G_N_ELEMENTS(runs), 1, count_run, runs, NULL));
    ck_assert(parallel_for(G_N_ELEMENTS(runs), 1000, count_run, runs, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        ck_assert_int_eq(runs[i], 2);
}
END_TEST

START_TEST(a_failure_is_returned_and_starts_no_more_tasks)
{
    g_autoptr(GError) error = NULL;
    int runs[600] = { 0 };

    ck_assert(!parallel_for(G_N_ELEMENTS(runs), 1, count_run, runs, &error));
    assert_error(&error, ERR_IO, "task 500");
    ck_assert_int_eq(runs[501], 0);
    ck_assert(!parallel_for(G_N_ELEMENTS(runs), 8, count_run, runs, &error));
    assert_error(&error, ERR_IO, "task 500");
}
END_TEST

static bool meet(size_t index, void *barrier, GError **error)
{
    pthread_barrier_wait(barrier);
    return true;
}

START_TEST(tasks_run_at_the_same_time)
{
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, 4);
    ck_assert(parallel_for(4, 4, meet, &barrier, NULL));
    pthread_barrier_destroy(&barrier);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_task_runs_once_at_any_width);
    tcase_add_test(tests, a_failure_is_returned_and_starts_no_more_tasks);
    tcase_add_test(tests, tasks_run_at_the_same_time);
}
