/*
 * Whole Parquet files. Checksums hide the pages of these seeds; fuzz_parquet_pages.c
 * reaches them.
 */
#include "iceberg/parquet/parquet_reader.h"
#include "iceberg/parquet/parquet_writer.h"
#include "tests/fuzz/fuzz.h"

#define ENOUGH_ROWS 2000

static const ParquetField fields[] = {
    { 1, (const char *const[]){ "text", NULL }, TYPE_STRING },
    { 2, (const char *const[]){ "time", NULL }, TYPE_TIMESTAMP_NS },
    { 3, (const char *const[]){ "day", NULL }, TYPE_DATE },
};

static GBytes *read_range(void *file, int64_t offset, size_t length, GError **error)
{
    g_assert_true(offset >= 0 && (size_t)offset + length <= g_bytes_get_size(file));
    /* A copy, so that the sanitizer sees a read beyond the range. */
    return g_bytes_new((const char *)g_bytes_get_data(file, NULL) + offset, length);
}

static bool look_at_row(const Datum *row, void *rows, GError **error)
{
    datum_fits(&(Type){ TYPE_STRING }, &row[0]);
    return ++*(int *)rows < ENOUGH_ROWS || fail(error, ERR_TOO_LARGE, "Enough rows");
}

bool fuzz_input(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ParquetReader) reader =
        parquet_reader_open(read_range, input, (int64_t)g_bytes_get_size(input), &error);
    int rows = 0;

    if (reader &&
        parquet_reader_scan(reader, fields, G_N_ELEMENTS(fields), look_at_row, &rows, &error))
        return true;
    expect_file_error(error);
    return false;
}

void fuzz_seeds(GPtrArray *seeds)
{
    const ParquetColumn columns[] = {
        { 1, "text", TYPE_STRING },
        { 2, "time", TYPE_TIMESTAMPTZ, true },
        { 3, "day", TYPE_DATE },
    };
    const Datum row[] = { datum_string("value"), datum_integer(-5), { 0 } };

    for (size_t count = 1; count <= G_N_ELEMENTS(columns); count++) {
        g_autoptr(ParquetWriter) writer = parquet_writer_new(columns, count, NULL);
        g_autoptr(FileMetrics) metrics = NULL;

        for (size_t i = 0; i < count; i++)
            parquet_writer_add(writer, row, NULL);
        g_ptr_array_add(seeds, parquet_writer_finish(writer, &metrics));
    }
}
