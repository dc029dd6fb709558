#include "tests/unit/harness.h"

#include "iceberg/scan/literal.h"
#include "iceberg/scan/range.h"
#include "iceberg/scan/transform.h"
#include "iceberg/scan/value_text.h"

static Type type_named(const char *name)
{
    Type type;

    ck_assert(type_parse(name, &type, NULL));
    return type;
}

/* `values` owns it. */
static Datum exact(GArray *values, const Type *type, const char *text)
{
    g_autoptr(json_t) json = json_string(text);
    Datum value = { 0 };

    ck_assert_msg(literal_read(type, json, &value) == LITERAL_EXACT, "%s", text);
    g_array_append_val(values, value);
    return value;
}

START_TEST(values_read_back_as_they_are_written)
{
    static const char *const cases[][2] = {
        { "long", "-9223372036854775808" },
        { "float", "0.1" },
        { "double", "0.30000000000000004" },
        { "double", "-Infinity" },
        { "decimal(38, 2)", "-999999999999999999999999999999999999.99" },
        { "decimal(9, 4)", "0.0050" },
        { "date", "0001-01-01" },
        { "time", "23:59:59.000001" },
        { "timestamp", "1969-12-31T23:59:59.999999" },
        { "timestamptz_ns", "2262-04-11T23:47:16.854775807+00:00" },
        { "uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7" },
        { "binary", "" },
        { "fixed[2]", "00FF" },
    };
    g_autoptr(GArray) values = values_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Type type = type_named(cases[i][0]);
        Datum value = exact(values, &type, cases[i][1]);
        g_autofree char *text = value_text(&type, &value);

        ck_assert_str_eq(text, cases[i][1]);
    }
}
END_TEST

START_TEST(a_constant_that_no_value_equals_says_where_it_lies)
{
    static const struct {
        const char *type, *text;
        LiteralFit fit;
    } cases[] = {
        { "int", "2147483648", LITERAL_ABOVE },
        { "long", "-1e400", LITERAL_BELOW },
        { "long", "1e-400", LITERAL_BETWEEN },
        { "decimal(9, 2)", "1.005", LITERAL_BETWEEN },
        { "date", "2026-01-15T12:00", LITERAL_BETWEEN },
        { "timestamp_ns", "9999-01-01", LITERAL_ABOVE },
        { "timestamp", "2026-01-15T12:00:00Z", LITERAL_INVALID },
        { "double", "NaN", LITERAL_INVALID },
        { "long", "1e", LITERAL_INVALID },
        { "binary", "ABC", LITERAL_INVALID },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Type type = type_named(cases[i].type);
        g_autoptr(json_t) json = json_string(cases[i].text);

        ck_assert_msg(literal_read(&type, json, &(Datum){ 0 }) == cases[i].fit, "%s",
                      cases[i].text);
    }
}
END_TEST

START_TEST(transforms_hold_at_the_edges_of_their_types)
{
    /* The hashes are from the table specification's appendix. */
    static const char *const cases[][4] = {
        { "bucket[2147483647]", "string", "iceberg", "1210000089" },
        { "bucket[2147483647]", "uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "1488055340" },
        { "truncate[2]", "string", "😀😀😀", "😀😀" },
        { "truncate[10]", "int", "-2147483648", NULL },
        { "truncate[50]", "decimal(9, 2)", "-0.01", "-0.50" },
        { "hour", "timestamp_ns", "1969-12-31T23:59:59.999999999", "1969-12-31-23" },
        { "month", "date", "1969-01-31", "1969-01" },
    };
    g_autoptr(GArray) values = values_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Transform transform;
        DecimalSpace space;
        ck_assert(transform_parse(cases[i][0], &transform, NULL));

        Type source = type_named(cases[i][1]);
        Type type = transform_result(transform.id, &source);
        Datum value = exact(values, &source, cases[i][2]);
        Datum result = transform_apply(&transform, &source, &value, &space);
        g_autofree char *text =
            result.present ? transformed_text(transform.id, &type, &result) : NULL;
        ck_assert_pstr_eq(text, cases[i][3]);
    }
}
END_TEST

START_TEST(a_date_promoted_to_a_timestamp_keeps_its_bounds)
{
    const Datum second_day = datum_bytes("\1\0\0\0", 4);

    ck_assert_int_eq(bound_read(&(Type){ TYPE_TIMESTAMP }, &second_day).integer, 86400000000);
    ck_assert(
        !bound_read(&(Type){ TYPE_LONG }, &(Datum){ true, .data = "abc", .size = 3 }).present);
}
END_TEST

/* Whether a manifest with these bounds, and no nulls, is kept for `op value`. */
static bool keeps(const char *type_name, const char *lower, const char *upper, int contains_nan,
                  Op op, const char *value)
{
    const Type type = type_named(type_name);
    g_autoptr(GArray) ends = values_new();
    const Datum least = lower ? exact(ends, &type, lower) : (Datum){ 0 };
    const Datum most = upper ? exact(ends, &type, upper) : (Datum){ 0 };
    g_autoptr(GBytes) lower_bytes = datum_bound(&type, &least);
    g_autoptr(GBytes) upper_bytes = datum_bound(&type, &most);
    GArray *values = values_new();

    exact(values, &type, value);
    g_autoptr(Expr) predicate = expr_predicate(op, &(Term){ .type = type }, values);
    ValueRange range = range_of_summary(
        &type, &(PartitionSummary){ false, contains_nan, lower_bytes, upper_bytes });
    return range_may_match(&range, predicate);
}

#define UUID(start) start "0000000-0000-4000-8000-000000000000"

START_TEST(what_engines_or_writers_leave_in_doubt_is_kept)
{
    ck_assert(keeps("double", "-1", "-0.0", 0, OP_EQ, "0.0"));
    ck_assert(!keeps("double", "0.0", "1", 0, OP_LT, "0.0"));

    ck_assert(keeps("double", "5", "5", MANIFEST_NONE, OP_NOT_EQ, "5"));
    ck_assert(!keeps("double", "5", "5", 0, OP_NOT_EQ, "5"));

    /* The first bounds are in the order of bytes, and the second in Java's. */
    ck_assert(keeps("uuid", UUID("1"), UUID("f"), 0, OP_EQ, UUID("9")));
    ck_assert(keeps("uuid", UUID("f"), UUID("1"), 0, OP_EQ, UUID("0")));
    ck_assert(!keeps("uuid", UUID("1"), UUID("3"), 0, OP_EQ, UUID("4")));

    ck_assert(keeps("long", NULL, NULL, 0, OP_EQ, "1"));
    ck_assert(!keeps("double", NULL, NULL, 1, OP_EQ, "1"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, values_read_back_as_they_are_written);
    tcase_add_test(tests, a_constant_that_no_value_equals_says_where_it_lies);
    tcase_add_test(tests, transforms_hold_at_the_edges_of_their_types);
    tcase_add_test(tests, a_date_promoted_to_a_timestamp_keeps_its_bounds);
    tcase_add_test(tests, what_engines_or_writers_leave_in_doubt_is_kept);
}
