#include "tests/unit/harness.h"

#include "iceberg/parquet/format.h"
#include "iceberg/parquet/parquet_reader.h"
#include "iceberg/parquet/parquet_writer.h"
#include "iceberg/parquet/thrift.h"

static const ParquetColumn columns[] = { { 1, "key", TYPE_STRING, true }, { 2, "day", TYPE_DATE } };
static const ParquetField fields[] = { { 1, NULL, TYPE_STRING }, { 2, NULL, TYPE_DATE } };

static void add_rows(ParquetWriter *writer, int count)
{
    for (int i = 0; i < count; i++) {
        Datum row[] = { datum_bytes("abcdefg", (size_t)(i % 7)),
                        i % 3 ? datum_integer(-i) : (Datum){ 0 } };
        ck_assert(parquet_writer_add(writer, row, NULL));
    }
}

/* Frees `writer`. */
static GBytes *finish(ParquetWriter *writer)
{
    g_autoptr(FileMetrics) metrics = NULL;
    GBytes *file = parquet_writer_finish(writer, &metrics);

    parquet_writer_free(writer);
    return file;
}

static GBytes *file_of(int rows)
{
    ParquetWriter *writer = parquet_writer_new(columns, G_N_ELEMENTS(columns), NULL);

    add_rows(writer, rows);
    return finish(writer);
}

static GBytes *read_range(void *file, int64_t offset, size_t length, GError **error)
{
    return g_bytes_new_from_bytes(file, (size_t)offset,
                                  MIN(length, g_bytes_get_size(file) - (size_t)offset));
}

static bool expect_row(const Datum *row, void *context, GError **error)
{
    int i = (*(int *)context)++;

    if (row[0].present && row[0].size == (size_t)(i % 7) &&
        memcmp(row[0].data, "abcdefg", row[0].size) == 0 && row[1].present == (i % 3 != 0) &&
        (!row[1].present || row[1].integer == -i))
        return true;
    return fail(error, ERR_IO, "row %d is wrong", i);
}

/* The number of rows, which must be those of add_rows(), or -1. */
static int scan(GBytes *file, size_t size, GError **error)
{
    g_autoptr(ParquetReader) reader = parquet_reader_open(read_range, file, (int64_t)size, error);
    int rows = 0;

    return reader && parquet_reader_scan(reader, fields, G_N_ELEMENTS(fields), expect_row, &rows,
                                         error)
               ? rows
               : -1;
}

START_TEST(rows_come_back_whatever_their_number)
{
    static const int counts[] = { 0, 1, 8, 9, 20000, 20001 };
    g_autoptr(GError) error = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GBytes) file = file_of(counts[i]);
        assert_ok(scan(file, g_bytes_get_size(file), &error) == counts[i], error);
    }
}
END_TEST

START_TEST(file_cut_anywhere_is_corrupt)
{
    g_autoptr(GBytes) file = file_of(20);
    g_autoptr(GError) error = NULL;

    for (size_t size = 0; size < g_bytes_get_size(file); size++) {
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(file, 0, size);

        scan(cut, size, &error);
        assert_error(&error, ERR_CORRUPT, "Parquet file");
        scan(cut, g_bytes_get_size(file), &error);
        assert_error(&error, ERR_CORRUPT, "ends before");
    }
}
END_TEST

START_TEST(no_changed_bit_in_a_page_gives_other_rows)
{
    g_autoptr(GBytes) file = file_of(20);
    Cursor whole = cursor_over_bytes(file);
    Cursor trailer = cursor_over(whole.at + whole.left - 8, 4);
    size_t data_end = whole.left - 8 - cursor_little_endian(&trailer, 4);

    for (size_t bit = 0; bit < 8 * data_end; bit++) {
        uint8_t *bytes = g_memdup2(whole.at, whole.left);
        bytes[bit / 8] ^= 1 << bit % 8;
        g_autoptr(GBytes) changed = g_bytes_new_take(bytes, whole.left);
        g_autoptr(GError) error = NULL;

        int rows = scan(changed, whole.left, &error);
        ck_assert_msg(rows == 20 || (rows < 0 && !error_is(error, ERR_IO)), "bit %zu", bit);
    }
}
END_TEST

static void assert_footer_refused(const GString *footer, ErrorCode code, const char *reason)
{
    g_autoptr(GString) text = g_string_new(PARQUET_MAGIC);
    g_autoptr(GError) error = NULL;

    g_string_append_len(text, footer->str, (gssize)footer->len);
    put_little_endian(text, footer->len, 4);
    g_string_append(text, PARQUET_MAGIC);
    g_autoptr(GBytes) file = g_bytes_new(text->str, text->len);
    scan(file, text->len, &error);
    assert_error(&error, code, reason);
}

/* A footer with a root that declares `children` and has none, and no row groups. */
static GString *footer_declaring(int32_t children, int64_t rows)
{
    ThriftWriter footer = { g_string_new(NULL) };
    ThriftWriter root = { footer.out };

    thrift_put_list(&footer, FOOTER_SCHEMA, THRIFT_STRUCT, 1);
    thrift_put_i32(&root, ELEMENT_CHILDREN, children);
    thrift_end(&root);
    thrift_put_i64(&footer, FOOTER_ROWS, rows);
    thrift_end(&footer);
    return footer.out;
}

START_TEST(declared_counts_and_depth_are_not_trusted)
{
    g_autoptr(GString) wide = footer_declaring(INT32_MAX, 0);
    g_autoptr(GString) hollow = footer_declaring(0, 5);
    g_autoptr(GString) endless = footer_declaring(0, PARQUET_MAX_ROWS + 1);
    g_autoptr(GString) long_list = g_string_new(NULL);
    g_autoptr(GString) deep = g_string_new(NULL);

    thrift_put_list(&(ThriftWriter){ long_list }, FOOTER_SCHEMA, THRIFT_TRUE, SIZE_MAX);
    for (int i = 0; i < 1000000; i++)
        thrift_put_struct(&(ThriftWriter){ deep }, 1);

    assert_footer_refused(wide, ERR_CORRUPT, "declares 2147483647");
    assert_footer_refused(hollow, ERR_CORRUPT, "lack rows");
    assert_footer_refused(endless, ERR_TOO_LARGE, "rows");
    assert_footer_refused(long_list, ERR_CORRUPT, "footer");
    assert_footer_refused(deep, ERR_CORRUPT, "footer");
}
END_TEST

START_TEST(refused_row_leaves_the_writer_as_it_was)
{
    ParquetWriter *writer = parquet_writer_new(columns, G_N_ELEMENTS(columns), NULL);
    g_autoptr(GError) error = NULL;

    ck_assert(!parquet_writer_add(writer, (Datum[2]){ 0 }, &error));
    assert_error(&error, ERR_BAD_REQUEST, "\"key\" has no value");
    ck_assert(!parquet_writer_add(writer, (Datum[2]){ datum_string("\xff") }, &error));
    assert_error(&error, ERR_BAD_REQUEST, "not UTF-8");
    ck_assert(!parquet_writer_add(
        writer, (Datum[2]){ datum_bytes("", PARQUET_MAX_VALUE_BYTES + 1) }, &error));
    assert_error(&error, ERR_TOO_LARGE, "\"key\"");
    ck_assert(!parquet_writer_add(writer, (Datum[]){ datum_string("z"), datum_integer(INT64_MAX) },
                                  &error));
    assert_error(&error, ERR_BAD_REQUEST, "\"day\" is out of range");

    add_rows(writer, 5);
    g_autoptr(GBytes) file = finish(writer);
    g_autoptr(GBytes) expected = file_of(5);
    ck_assert(g_bytes_equal(file, expected));
}
END_TEST

START_TEST(column_of_another_kind_is_refused_by_name)
{
    g_autoptr(GError) error = NULL;

    ck_assert(!parquet_writer_new(&(ParquetColumn){ 1, "score", TYPE_DOUBLE }, 1, &error));
    assert_error(&error, ERR_UNSUPPORTED, "\"score\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rows_come_back_whatever_their_number);
    tcase_add_test(tests, file_cut_anywhere_is_corrupt);
    tcase_add_test(tests, no_changed_bit_in_a_page_gives_other_rows);
    tcase_add_test(tests, declared_counts_and_depth_are_not_trusted);
    tcase_add_test(tests, refused_row_leaves_the_writer_as_it_was);
    tcase_add_test(tests, column_of_another_kind_is_refused_by_name);
}
