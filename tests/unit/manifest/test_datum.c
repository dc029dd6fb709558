#include "tests/unit/harness.h"

#include "iceberg/datum.h"

static int size_of(const char *name)
{
    Type type = { 0 };

    ck_assert(datum_type_parse(name, &type, NULL));
    return (int)datum_type_size(&type);
}

START_TEST(decimals_take_the_fewest_bytes_for_their_precision)
{
    /* The most digits that 1, 2, ... 16 bytes hold. */
    static const int most_digits[] = { 2, 4, 6, 9, 11, 14, 16, 18, 21, 23, 26, 28, 31, 33, 35, 38 };

    for (int digits = 1, bytes = 1; digits <= 38; digits++) {
        g_autofree char *name = g_strdup_printf("decimal(%d, 0)", digits);

        bytes += digits > most_digits[bytes - 1];
        ck_assert_int_eq(size_of(name), bytes);
    }
}
END_TEST

START_TEST(types_without_single_values_are_unsupported)
{
    static const char *const names[] = { NULL, "variant", "unknown", "text" };
    g_autoptr(GError) error = NULL;
    Type type;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ck_assert(!datum_type_parse(names[i], &type, &error));
        assert_error(&error, ERR_UNSUPPORTED, names[i] ? names[i] : "nested");
    }
}
END_TEST

START_TEST(decimals_of_any_length_order_as_numbers)
{
    const Type type = { TYPE_DECIMAL, .precision = 9 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 5000; i++) {
        int32_t numbers[2];
        uint32_t stored[2];
        Datum datums[2];

        for (int side = 0; side < 2; side++) {
            int size = g_rand_int_range(random, 1, 5);

            numbers[side] =
                (int32_t)g_rand_int(random) >> g_rand_int_range(random, 32 - 8 * size, 32);
            stored[side] = GUINT32_TO_BE((uint32_t)numbers[side]);
            datums[side] = datum_bytes((const char *)&stored[side] + 4 - size, (size_t)size);
        }
        int order = datum_compare(&type, &datums[0], &datums[1]);
        ck_assert((order < 0) == (numbers[0] < numbers[1]) &&
                  (order > 0) == (numbers[0] > numbers[1]));
    }
}
END_TEST

START_TEST(strings_are_utf8_and_may_hold_nul)
{
    const Type type = { TYPE_STRING };
    Datum valid = datum_bytes("a\0\xc3\xa9\0", 5);
    Datum invalid = datum_bytes("a\0\xc3\0", 4);

    ck_assert(datum_fits(&type, &valid));
    ck_assert(!datum_fits(&type, &invalid));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, decimals_take_the_fewest_bytes_for_their_precision);
    tcase_add_test(tests, types_without_single_values_are_unsupported);
    tcase_add_test(tests, decimals_of_any_length_order_as_numbers);
    tcase_add_test(tests, strings_are_utf8_and_may_hold_nul);
}
