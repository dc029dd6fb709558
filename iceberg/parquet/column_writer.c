#include "iceberg/parquet/column_writer.h"

#include <zlib.h>

#include "iceberg/codec.h"
#include "iceberg/parquet/bounds.h"
#include "iceberg/parquet/format.h"
#include "iceberg/parquet/thrift.h"

/* A page ends at either of these, as in Iceberg's own writer. */
#define PAGE_TARGET_BYTES (1024 * 1024)
#define PAGE_MAX_ROWS 20000

#define MANIFEST_BOUND_CHARACTERS 16
#define FOOTER_BOUND_CHARACTERS 64

typedef struct {
    int64_t values; /* nulls included */
    int64_t nulls;
    int64_t plain_size;
    int64_t stored_size;
    DatumRange range;
} Tally;

struct ColumnWriter {
    int32_t field_id;
    char *name;
    Type type;
    bool required;

    int32_t page_rows;
    GString *page_levels; /* a bit for each row, set unless it is null */
    GString *page_values;

    GString *pages; /* those finished in this row group */
    Tally chunk;
    Tally file;
};

static PhysicalType physical_type(TypeId type)
{
    return type == TYPE_STRING ? PHYSICAL_BYTE_ARRAY
           : type == TYPE_DATE ? PHYSICAL_INT32
                               : PHYSICAL_INT64;
}

ColumnWriter *column_writer_new(const ParquetColumn *column, GError **error)
{
    if (column->type != TYPE_STRING && column->type != TYPE_DATE &&
        !type_is_timestamp(column->type))
        return fail_null(
            error, ERR_UNSUPPORTED,
            "Column \"%s\" cannot be written: it is not a string, a date or a timestamp",
            column->name);

    ColumnWriter *writer = g_new(ColumnWriter, 1);
    *writer = (ColumnWriter){
        .field_id = column->field_id,
        .name = g_strdup(column->name),
        .type = { column->type },
        .required = column->required,
        .page_levels = g_string_new(NULL),
        .page_values = g_string_new(NULL),
        .pages = g_string_new(NULL),
    };
    return writer;
}

void column_writer_free(ColumnWriter *writer)
{
    g_free(writer->name);
    g_string_free(writer->page_levels, true);
    g_string_free(writer->page_values, true);
    g_string_free(writer->pages, true);
    datum_range_clear(&writer->chunk.range);
    datum_range_clear(&writer->file.range);
    g_free(writer);
}

bool column_writer_check(const ColumnWriter *writer, const Datum *value, GError **error)
{
    if (!value->present)
        return !writer->required ||
               fail(error, ERR_BAD_REQUEST, "Required column \"%s\" has no value", writer->name);
    if (value->size > PARQUET_MAX_VALUE_BYTES)
        return fail(error, ERR_TOO_LARGE, "A value of column \"%s\" is over the limit of %d bytes",
                    writer->name, PARQUET_MAX_VALUE_BYTES);
    return datum_fits(&writer->type, value) ||
           fail(error, ERR_BAD_REQUEST, "A value of column \"%s\" is %s", writer->name,
                writer->type.id == TYPE_STRING ? "not UTF-8" : "out of range");
}

/* The levels go before the values, as their length and then one bit-packed run. */
static void prepend_levels(GString *page, const GString *levels)
{
    g_autoptr(GString) run = g_string_new(NULL);
    put_varint(run, levels->len * 2 + 1);
    g_string_append_len(run, levels->str, (gssize)levels->len);

    uint32_t length = GUINT32_TO_LE((uint32_t)run->len);
    g_string_prepend_len(run, (const char *)&length, sizeof length);
    g_string_prepend_len(page, run->str, (gssize)run->len);
}

static void put_page_header(GString *out, int32_t rows, size_t plain_size, Cursor stored)
{
    ThriftWriter header = { out };

    thrift_put_i32(&header, PAGE_KIND, PAGE_KIND_DATA);
    thrift_put_i32(&header, PAGE_PLAIN_SIZE, (int32_t)plain_size);
    thrift_put_i32(&header, PAGE_STORED_SIZE, (int32_t)stored.left);
    thrift_put_i32(&header, PAGE_CRC, (int32_t)crc32_z(0, (const Bytef *)stored.at, stored.left));

    ThriftWriter data = thrift_put_struct(&header, PAGE_DATA);
    thrift_put_i32(&data, DATA_VALUES, rows);
    thrift_put_i32(&data, DATA_ENCODING, ENCODING_PLAIN);
    thrift_put_i32(&data, DATA_DEFINITION_ENCODING, ENCODING_RLE);
    thrift_put_i32(&data, DATA_REPETITION_ENCODING, ENCODING_RLE);
    thrift_end(&data);
    thrift_end(&header);
}

static void finish_page(ColumnWriter *writer)
{
    GString *page = writer->page_values;
    size_t start = writer->pages->len;

    if (!writer->required)
        prepend_levels(page, writer->page_levels);
    g_autoptr(GBytes) stored = codec_compress(CODEC_ZSTD, page->str, page->len);
    put_page_header(writer->pages, writer->page_rows, page->len, cursor_over_bytes(stored));
    writer->chunk.plain_size += (int64_t)(writer->pages->len - start + page->len);
    put_bytes(writer->pages, stored);

    writer->page_rows = 0;
    g_string_truncate(writer->page_levels, 0);
    g_string_truncate(page, 0);
}

void column_writer_add(ColumnWriter *writer, const Datum *value)
{
    if (writer->page_rows % 8 == 0)
        g_string_append_c(writer->page_levels, '\0');
    if (value->present) {
        writer->page_levels->str[writer->page_rows / 8] |= (char)(1 << writer->page_rows % 8);
        if (writer->type.id == TYPE_STRING)
            put_little_endian(writer->page_values, value->size, 4);
        datum_serialize(writer->page_values, &writer->type, value);
        datum_range_add(&writer->chunk.range, &writer->type, value);
    } else {
        writer->chunk.nulls++;
    }
    writer->chunk.values++;
    if (++writer->page_rows == PAGE_MAX_ROWS || writer->page_values->len >= PAGE_TARGET_BYTES)
        finish_page(writer);
}

static bool is_exact(const ColumnWriter *writer, GBytes *bound, const Datum *value)
{
    g_autoptr(GBytes) whole = datum_bound(&writer->type, value);

    return g_bytes_equal(bound, whole);
}

static void put_statistics(const ColumnWriter *writer, ThriftWriter statistics)
{
    const DatumRange *range = &writer->chunk.range;
    g_autoptr(GBytes) lower = bound_below(range, writer->type.id, FOOTER_BOUND_CHARACTERS);
    g_autoptr(GBytes) upper = bound_above(range, writer->type.id, FOOTER_BOUND_CHARACTERS);

    thrift_put_i64(&statistics, STATISTICS_NULLS, writer->chunk.nulls);
    /* Some readers take one bound without the other for a pair. */
    if (lower && upper) {
        Cursor max = cursor_over_bytes(upper);
        Cursor min = cursor_over_bytes(lower);

        thrift_put_binary(&statistics, STATISTICS_MAX, max.at, max.left);
        thrift_put_binary(&statistics, STATISTICS_MIN, min.at, min.left);
        thrift_put_bool(&statistics, STATISTICS_MAX_IS_EXACT,
                        is_exact(writer, upper, &range->upper));
        thrift_put_bool(&statistics, STATISTICS_MIN_IS_EXACT,
                        is_exact(writer, lower, &range->lower));
    }
    thrift_end(&statistics);
}

static void put_chunk_metadata(const ColumnWriter *writer, int64_t offset, GString *out)
{
    ThriftWriter chunk = { out };
    thrift_put_i64(&chunk, CHUNK_OFFSET, 0); /* required, but deprecated */

    ThriftWriter metadata = thrift_put_struct(&chunk, CHUNK_METADATA);
    thrift_put_i32(&metadata, COLUMN_TYPE, physical_type(writer->type.id));
    thrift_put_list(&metadata, COLUMN_ENCODINGS, THRIFT_I32, 2);
    put_zigzag(out, ENCODING_PLAIN);
    put_zigzag(out, ENCODING_RLE);
    thrift_put_list(&metadata, COLUMN_PATH, THRIFT_BINARY, 1);
    put_varint(out, strlen(writer->name));
    g_string_append(out, writer->name);
    thrift_put_i32(&metadata, COLUMN_COMPRESSION, COMPRESSION_ZSTD);
    thrift_put_i64(&metadata, COLUMN_VALUES, writer->chunk.values);
    thrift_put_i64(&metadata, COLUMN_PLAIN_SIZE, writer->chunk.plain_size);
    thrift_put_i64(&metadata, COLUMN_STORED_SIZE, writer->chunk.stored_size);
    thrift_put_i64(&metadata, COLUMN_DATA_OFFSET, offset);
    put_statistics(writer, thrift_put_struct(&metadata, COLUMN_STATISTICS));
    thrift_end(&metadata);
    thrift_end(&chunk);
}

static void move_tally(Tally *from, Tally *to, const Type *type)
{
    to->values += from->values;
    to->nulls += from->nulls;
    to->stored_size += from->stored_size;
    if (from->range.lower.present) {
        datum_range_add(&to->range, type, &from->range.lower);
        datum_range_add(&to->range, type, &from->range.upper);
    }
    datum_range_clear(&from->range);
    *from = (Tally){ 0 };
}

int64_t column_writer_flush(ColumnWriter *writer, GString *file, GString *footer)
{
    if (writer->page_rows > 0)
        finish_page(writer);
    writer->chunk.stored_size = (int64_t)writer->pages->len;
    put_chunk_metadata(writer, (int64_t)file->len, footer);
    g_string_append_len(file, writer->pages->str, (gssize)writer->pages->len);
    g_string_truncate(writer->pages, 0);

    int64_t plain_size = writer->chunk.plain_size;
    move_tally(&writer->chunk, &writer->file, &writer->type);
    return plain_size;
}

static void put_logical_type(TypeId type, ThriftWriter logical)
{
    if (type_is_timestamp(type)) {
        bool micros = type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ;
        ThriftWriter timestamp = thrift_put_struct(&logical, LOGICAL_TIMESTAMP);
        thrift_put_bool(&timestamp, TIMESTAMP_IS_UTC,
                        type == TYPE_TIMESTAMPTZ || type == TYPE_TIMESTAMPTZ_NS);

        ThriftWriter unit = thrift_put_struct(&timestamp, TIMESTAMP_UNIT);
        thrift_put_empty(&unit, micros ? UNIT_MICROS : UNIT_NANOS);
        thrift_end(&unit);
        thrift_end(&timestamp);
    } else {
        thrift_put_empty(&logical, type == TYPE_STRING ? LOGICAL_STRING : LOGICAL_DATE);
    }
    thrift_end(&logical);
}

void column_writer_put_schema(const ColumnWriter *writer, GString *footer)
{
    ThriftWriter element = { footer };
    TypeId type = writer->type.id;

    thrift_put_i32(&element, ELEMENT_TYPE, physical_type(type));
    thrift_put_i32(&element, ELEMENT_REPETITION,
                   writer->required ? REPETITION_REQUIRED : REPETITION_OPTIONAL);
    thrift_put_binary(&element, ELEMENT_NAME, writer->name, strlen(writer->name));
    if (type == TYPE_STRING)
        thrift_put_i32(&element, ELEMENT_CONVERTED_TYPE, CONVERTED_UTF8);
    else if (type == TYPE_DATE)
        thrift_put_i32(&element, ELEMENT_CONVERTED_TYPE, CONVERTED_DATE);
    else if (type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ)
        thrift_put_i32(&element, ELEMENT_CONVERTED_TYPE, CONVERTED_TIMESTAMP_MICROS);
    thrift_put_i32(&element, ELEMENT_FIELD_ID, writer->field_id);
    put_logical_type(type, thrift_put_struct(&element, ELEMENT_LOGICAL_TYPE));
    thrift_end(&element);
}

ColumnMetrics column_writer_metrics(const ColumnWriter *writer)
{
    return (ColumnMetrics){
        .field_id = writer->field_id,
        .size = writer->file.stored_size,
        .value_count = writer->file.values,
        .null_count = writer->file.nulls,
        .lower = bound_below(&writer->file.range, writer->type.id, MANIFEST_BOUND_CHARACTERS),
        .upper = bound_above(&writer->file.range, writer->type.id, MANIFEST_BOUND_CHARACTERS),
    };
}
