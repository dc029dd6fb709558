#include "tests/unit/harness.h"
#include "writer/partition.h"

static const struct {
    TypeId type;
    int64_t time;
    int64_t year, month, day, hour;
} cases[] = {
    { TYPE_TIMESTAMPTZ, 0, 0, 0, 0, 0 },
    { TYPE_TIMESTAMPTZ, -1, -1, -1, -1, -1 },
    { TYPE_TIMESTAMPTZ, -31536000000000, -1, -12, -365, -8760 },
    { TYPE_TIMESTAMPTZ, -31536000000001, -2, -13, -366, -8761 },
    /* 2024-02-29T23:59:59.999999Z, and the next instant. */
    { TYPE_TIMESTAMP, 1709251199999999, 54, 649, 19782, 474791 },
    { TYPE_TIMESTAMP, 1709251200000000, 54, 650, 19783, 474792 },
    { TYPE_TIMESTAMPTZ_NS, 1709251199999999999, 54, 649, 19782, 474791 },
    { TYPE_TIMESTAMP_NS, -1, -1, -1, -1, -1 },
};

START_TEST(time_transforms_round_down)
{
    const char *transforms[] = { "year", "month", "day", "hour" };
    const int64_t expected[] = { cases[_i].year, cases[_i].month, cases[_i].day, cases[_i].hour };
    const Layout layout = {
        .present = ONLY(COLUMN_PUBLISHED),
        .fields[COLUMN_PUBLISHED] = { .id = 7, .type = cases[_i].type },
    };
    const Row row = { .values[COLUMN_PUBLISHED] = datum_integer(cases[_i].time) };

    for (size_t t = 0; t < G_N_ELEMENTS(transforms); t++) {
        g_autoptr(json_t) spec = json_pack("{s[{sssssi}]}", "fields", "name", "p", "transform",
                                           transforms[t], "source-id", 7);
        g_autoptr(Partitioning) partitioning = partitioning_new(&layout, spec, NULL);
        g_autoptr(GArray) dated = partitioning_apply(partitioning, &row);
        g_autoptr(GArray) undated = partitioning_apply(partitioning, &(Row){ 0 });

        ck_assert_int_eq(g_array_index(dated, Datum, 0).integer, expected[t]);
        ck_assert(!g_array_index(undated, Datum, 0).present);
        ck_assert_int_ne(partition_compare(dated, undated), 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, time_transforms_round_down, 0, G_N_ELEMENTS(cases));
}
