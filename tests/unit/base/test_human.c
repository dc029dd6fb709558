#include "tests/unit/harness.h"

#include "base/dotted.h"
#include "base/human.h"

static void assert_takes(char *text, const char *expected)
{
    ck_assert_str_eq(text, expected);
    g_free(text);
}

START_TEST(a_printed_time_reads_back)
{
    g_autofree char *text = time_format_exact(1768478400007);
    int64_t ms = 0;

    ck_assert_str_eq(text, "2026-01-15T12:00:00.007Z");
    ck_assert(time_parse(text, 0, &ms, NULL));
    ck_assert_int_eq(ms, 1768478400007);
    assert_takes(time_format(INT64_MAX), "9223372036854775807 ms");
}
END_TEST

START_TEST(sizes_and_counts_are_right_at_their_edges)
{
    assert_takes(size_format(999), "999 B");
    assert_takes(size_format(1000), "1.0 kB");
    assert_takes(size_format(999999), "1.0 MB");
    assert_takes(size_format(INT64_MAX), "9.2 EB");
    assert_takes(count_format(999), "999");
    assert_takes(count_format(-100000), "-100,000");
    assert_takes(count_of(1, "file"), "1 file");
    assert_takes(count_of(1000, "file"), "1,000 files");
}
END_TEST

START_TEST(a_printed_name_reads_back)
{
    g_autoptr(json_t) parts = json_pack("[ssss]", "a b", "1.0", "\"q\".", "`");
    g_autofree char *text = dotted_format(parts, NULL);
    g_autoptr(json_t) again = dotted_parse(text);
    const char *const wrong[] = { "", ".", "a.", "a..b", "\"\"", "\"a", "\"a\"b", "\xff" };

    ck_assert_str_eq(text, "a b.\"1.0\".\"\"\"q\"\".\".\"`\"");
    ck_assert(json_equal(parts, again));
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        ck_assert_msg(!dotted_parse(wrong[i]), "%s", wrong[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_printed_time_reads_back);
    tcase_add_test(tests, sizes_and_counts_are_right_at_their_edges);
    tcase_add_test(tests, a_printed_name_reads_back);
}
