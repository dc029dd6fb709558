#include "iceberg/parquet/parquet_writer.h"

#include "iceberg/parquet/column_writer.h"
#include "iceberg/parquet/format.h"
#include "iceberg/parquet/thrift.h"

/* A row group ends when its values take this much before compression. */
#define GROUP_TARGET_BYTES (64 * 1024 * 1024)

#define CREATED_BY "kochab version " KOCHAB_VERSION

struct ParquetWriter {
    GPtrArray *columns;
    GString *file;
    GString *row_groups; /* the encoded RowGroup of each that is finished */
    FileMetrics *metrics;
    int64_t group_rows;
    size_t group_bytes;
};

ParquetWriter *parquet_writer_new(const ParquetColumn *columns, size_t count, GError **error)
{
    if (count == 0)
        return fail_null(error, ERR_UNSUPPORTED, "A Parquet file needs at least one column");

    g_autoptr(ParquetWriter) writer = g_new(ParquetWriter, 1);
    *writer = (ParquetWriter){
        .columns = g_ptr_array_new_with_free_func((GDestroyNotify)column_writer_free),
        .file = g_string_new(PARQUET_MAGIC),
        .row_groups = g_string_new(NULL),
        .metrics = file_metrics_new(),
    };
    for (size_t i = 0; i < count; i++) {
        ColumnWriter *column = column_writer_new(&columns[i], error);
        if (!column)
            return NULL;
        g_ptr_array_add(writer->columns, column);
    }
    return g_steal_pointer(&writer);
}

void parquet_writer_free(ParquetWriter *writer)
{
    g_ptr_array_unref(writer->columns);
    if (writer->file)
        g_string_free(writer->file, true);
    g_string_free(writer->row_groups, true);
    g_clear_pointer(&writer->metrics, file_metrics_free);
    g_free(writer);
}

static void finish_row_group(ParquetWriter *writer)
{
    ThriftWriter group = { writer->row_groups };
    int64_t offset = (int64_t)writer->file->len;
    int64_t plain_size = 0;

    thrift_put_list(&group, GROUP_COLUMNS, THRIFT_STRUCT, writer->columns->len);
    for (guint i = 0; i < writer->columns->len; i++)
        plain_size += column_writer_flush(writer->columns->pdata[i], writer->file, group.out);
    thrift_put_i64(&group, GROUP_PLAIN_SIZE, plain_size);
    thrift_put_i64(&group, GROUP_ROWS, writer->group_rows);
    thrift_put_i64(&group, GROUP_OFFSET, offset);
    thrift_put_i64(&group, GROUP_STORED_SIZE, (int64_t)writer->file->len - offset);
    thrift_end(&group);

    g_array_append_val(writer->metrics->split_offsets, offset);
    writer->metrics->record_count += writer->group_rows;
    writer->group_rows = 0;
    writer->group_bytes = 0;
}

bool parquet_writer_add(ParquetWriter *writer, const Datum *row, GError **error)
{
    for (guint i = 0; i < writer->columns->len; i++)
        if (!column_writer_check(writer->columns->pdata[i], &row[i], error))
            return false;

    for (guint i = 0; i < writer->columns->len; i++) {
        column_writer_add(writer->columns->pdata[i], &row[i]);
        writer->group_bytes += sizeof(int64_t) + row[i].size;
    }
    writer->group_rows++;
    if (writer->group_bytes >= GROUP_TARGET_BYTES)
        finish_row_group(writer);
    return true;
}

static void put_schema(const GPtrArray *columns, ThriftWriter *footer)
{
    ThriftWriter root = { footer->out };

    thrift_put_list(footer, FOOTER_SCHEMA, THRIFT_STRUCT, 1 + columns->len);
    thrift_put_binary(&root, ELEMENT_NAME, "table", strlen("table"));
    thrift_put_i32(&root, ELEMENT_CHILDREN, (int32_t)columns->len);
    thrift_end(&root);
    for (guint i = 0; i < columns->len; i++)
        column_writer_put_schema(columns->pdata[i], footer->out);
}

/* Readers trust the bounds in statistics only if the footer says how they were ordered. */
static void put_column_orders(size_t count, ThriftWriter *footer)
{
    thrift_put_list(footer, FOOTER_COLUMN_ORDERS, THRIFT_STRUCT, count);
    for (size_t i = 0; i < count; i++) {
        ThriftWriter order = { footer->out };

        thrift_put_empty(&order, ORDER_BY_TYPE);
        thrift_end(&order);
    }
}

static void put_footer(const ParquetWriter *writer)
{
    GString *file = writer->file;
    size_t start = file->len;
    ThriftWriter footer = { file };

    thrift_put_i32(&footer, FOOTER_VERSION, 1);
    put_schema(writer->columns, &footer);
    thrift_put_i64(&footer, FOOTER_ROWS, writer->metrics->record_count);
    thrift_put_list(&footer, FOOTER_ROW_GROUPS, THRIFT_STRUCT, writer->metrics->split_offsets->len);
    g_string_append_len(file, writer->row_groups->str, (gssize)writer->row_groups->len);
    thrift_put_binary(&footer, FOOTER_CREATED_BY, CREATED_BY, strlen(CREATED_BY));
    put_column_orders(writer->columns->len, &footer);
    thrift_end(&footer);

    put_little_endian(file, file->len - start, 4);
    g_string_append(file, PARQUET_MAGIC);
}

GBytes *parquet_writer_finish(ParquetWriter *writer, FileMetrics **metrics)
{
    if (writer->group_rows > 0)
        finish_row_group(writer);
    put_footer(writer);

    writer->metrics->file_size = (int64_t)writer->file->len;
    for (guint i = 0; i < writer->columns->len; i++) {
        ColumnMetrics column = column_writer_metrics(writer->columns->pdata[i]);
        g_array_append_val(writer->metrics->columns, column);
    }
    *metrics = g_steal_pointer(&writer->metrics);
    return g_string_free_to_bytes(g_steal_pointer(&writer->file));
}
