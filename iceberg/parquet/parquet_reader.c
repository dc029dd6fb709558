#include "iceberg/parquet/parquet_reader.h"

#include "iceberg/parquet/chunk_reader.h"
#include "iceberg/parquet/file_schema.h"

/* A file ends with the footer's length and the magic. One read of this much gets most footers. */
#define TRAILER_BYTES (4 + PARQUET_MAGIC_BYTES)
#define TAIL_BYTES (64 * 1024)

struct ParquetReader {
    ParquetReadRange read;
    void *source;
    int64_t data_end; /* where the footer starts */
    GBytes *footer;
    FileSchema schema;
    ThriftList row_groups;
};

static GBytes *read_exactly(const ParquetReader *reader, int64_t offset, int64_t length,
                            GError **error)
{
    g_autoptr(GBytes) bytes = reader->read(reader->source, offset, (size_t)length, error);

    if (bytes && (int64_t)g_bytes_get_size(bytes) != length)
        return fail_null(error, ERR_CORRUPT, "Parquet file ends before byte %" PRId64,
                         offset + length);
    return g_steal_pointer(&bytes);
}

static bool fetch_footer(ParquetReader *reader, int64_t file_size, GError **error)
{
    if (file_size < PARQUET_MAGIC_BYTES + TRAILER_BYTES)
        return fail(error, ERR_CORRUPT, "Too short to be a Parquet file");

    int64_t tail_start = MAX(file_size - TAIL_BYTES, 0);
    g_autoptr(GBytes) tail = read_exactly(reader, tail_start, file_size - tail_start, error);
    if (!tail)
        return false;

    Cursor trailer = cursor_over_bytes(tail);
    cursor_take(&trailer, trailer.left - TRAILER_BYTES);
    int64_t length = (int64_t)cursor_little_endian(&trailer, 4);
    if (memcmp(trailer.at, "PARE", PARQUET_MAGIC_BYTES) == 0)
        return fail(error, ERR_UNSUPPORTED, "Encrypted Parquet files are not supported");

    reader->data_end = file_size - TRAILER_BYTES - length;
    if (memcmp(trailer.at, PARQUET_MAGIC, PARQUET_MAGIC_BYTES) != 0 ||
        reader->data_end < PARQUET_MAGIC_BYTES)
        return fail(error, ERR_CORRUPT, "Not a Parquet file, or one that is cut off");
    if (length > PARQUET_MAX_FOOTER_BYTES)
        return fail(error, ERR_TOO_LARGE, "Parquet footer is larger than the limit of %d bytes",
                    PARQUET_MAX_FOOTER_BYTES);
    reader->footer =
        reader->data_end >= tail_start
            ? g_bytes_new_from_bytes(tail, (size_t)(reader->data_end - tail_start), (size_t)length)
            : read_exactly(reader, reader->data_end, length, error);
    return reader->footer != NULL;
}

static bool check_row_groups(const ParquetReader *reader, int64_t rows_left, GError **error)
{
    ThriftList groups = reader->row_groups;
    ThriftStruct group;

    if (rows_left > PARQUET_MAX_ROWS)
        return fail(error, ERR_TOO_LARGE, "Parquet file has more than the limit of %d rows",
                    PARQUET_MAX_ROWS);
    while (thrift_next(&groups, &group)) {
        int64_t rows = thrift_integer(&group, GROUP_ROWS, -1);

        if (rows < 0 || rows > rows_left ||
            thrift_list(&group, GROUP_COLUMNS).left != reader->schema.leaves)
            return fail(error, ERR_CORRUPT, "Parquet row group does not match its file");
        rows_left -= rows;
    }
    return rows_left == 0 || fail(error, ERR_CORRUPT, "Parquet row groups lack rows of their file");
}

ParquetReader *parquet_reader_open(ParquetReadRange read, void *source, int64_t file_size,
                                   GError **error)
{
    g_autoptr(ParquetReader) reader = g_new(ParquetReader, 1);
    *reader = (ParquetReader){ read, source };
    if (!fetch_footer(reader, file_size, error))
        return NULL;

    Cursor bytes = cursor_over_bytes(reader->footer);
    ThriftStruct footer;
    if (!thrift_read(&bytes, &footer))
        return fail_null(error, ERR_CORRUPT, "Parquet footer is damaged");
    if (thrift_has(&footer, FOOTER_ENCRYPTION))
        return fail_null(error, ERR_UNSUPPORTED, "Encrypted Parquet files are not supported");

    reader->row_groups = thrift_list(&footer, FOOTER_ROW_GROUPS);
    if (!file_schema_read(&footer, &reader->schema, error) ||
        !check_row_groups(reader, thrift_integer(&footer, FOOTER_ROWS, -1), error))
        return NULL;
    return g_steal_pointer(&reader);
}

void parquet_reader_free(ParquetReader *reader)
{
    g_bytes_unref(reader->footer);
    g_free(reader);
}

bool parquet_reader_has(const ParquetReader *reader, const ParquetField *field)
{
    ThriftStruct element;
    uint64_t leaf;

    return file_schema_find(&reader->schema, field, &element, &leaf);
}

/* A wanted column that the file has. */
typedef struct {
    int32_t field_id;
    Datum *value; /* its place in the row */
    uint64_t leaf;
    StoredColumn stored;
    int64_t bytes_read;
    ChunkReader *chunk;
} Scanned;

static void clear_scanned(void *element)
{
    Scanned *column = element;

    g_clear_pointer(&column->chunk, chunk_reader_free);
}

static bool fail_in_column(const Scanned *column, GError **error)
{
    g_prefix_error(error, "Parquet column with field id %d: ", column->field_id);
    return false;
}

static GBytes *fetch_chunk(const ParquetReader *reader, Scanned *column,
                           const ThriftStruct *metadata, GError **error)
{
    int64_t size = thrift_integer(metadata, COLUMN_STORED_SIZE, -1);
    int64_t start = thrift_integer(metadata, COLUMN_DATA_OFFSET, -1);
    int64_t dictionary = thrift_integer(metadata, COLUMN_DICTIONARY_OFFSET, 0);

    /* Some writers say zero for no dictionary. */
    if (dictionary > 0)
        start = MIN(start, dictionary);
    /* Chunks do not overlap. Checking their sum stops a footer from naming one many times over. */
    if (start < PARQUET_MAGIC_BYTES || size <= 0 || size > reader->data_end - start ||
        size > reader->data_end - column->bytes_read)
        return fail_null(error, ERR_CORRUPT, "A chunk lies outside the file's data");
    if (size > PARQUET_MAX_CHUNK_BYTES)
        return fail_null(error, ERR_TOO_LARGE, "A chunk is larger than the limit of %d bytes",
                         PARQUET_MAX_CHUNK_BYTES);
    column->bytes_read += size;
    return read_exactly(reader, start, size, error);
}

static bool open_chunk(const ParquetReader *reader, const ThriftStruct *group, int64_t rows,
                       Scanned *column, GError **error)
{
    ThriftList chunks = thrift_list(group, GROUP_COLUMNS);
    ThriftStruct chunk = { 0 };

    for (uint64_t i = 0; i <= column->leaf; i++)
        thrift_next(&chunks, &chunk);
    if (thrift_binary(&chunk, CHUNK_FILE_PATH).left > 0)
        return fail(error, ERR_UNSUPPORTED, "Chunks in other files are not supported");

    ThriftStruct metadata = thrift_struct(&chunk, CHUNK_METADATA);
    if (thrift_integer(&metadata, COLUMN_TYPE, -1) != column->stored.type ||
        thrift_integer(&metadata, COLUMN_VALUES, -1) != rows)
        return fail(error, ERR_CORRUPT, "A chunk does not match the schema or its row group");

    clear_scanned(column);
    g_autoptr(GBytes) bytes = fetch_chunk(reader, column, &metadata, error);
    if (!bytes)
        return false;
    column->chunk =
        chunk_reader_new(bytes, column->stored.type, column->stored.optional,
                         thrift_integer(&metadata, COLUMN_COMPRESSION, -1), rows, error);
    return column->chunk != NULL;
}

static bool open_chunks(const ParquetReader *reader, const ThriftStruct *group, int64_t rows,
                        GArray *columns, GError **error)
{
    for (guint i = 0; i < columns->len; i++) {
        Scanned *column = &g_array_index(columns, Scanned, i);

        if (!open_chunk(reader, group, rows, column, error))
            return fail_in_column(column, error);
    }
    return true;
}

static bool read_row(GArray *columns, GError **error)
{
    for (guint i = 0; i < columns->len; i++) {
        Scanned *column = &g_array_index(columns, Scanned, i);

        if (!chunk_reader_next(column->chunk, column->value, error) ||
            !stored_column_convert(&column->stored, column->value, error))
            return fail_in_column(column, error);
    }
    return true;
}

static GArray *find_columns(const ParquetReader *reader, const ParquetField *fields, size_t count,
                            Datum *row, GError **error)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(Scanned));

    g_array_set_clear_func(columns, clear_scanned);
    for (size_t i = 0; i < count; i++) {
        Scanned column = { fields[i].field_id, &row[i] };
        ThriftStruct element;

        if (!file_schema_find(&reader->schema, &fields[i], &element, &column.leaf))
            continue;
        if (!stored_column_init(&column.stored, &element, fields[i].type, error)) {
            fail_in_column(&column, error);
            return NULL;
        }
        g_array_append_val(columns, column);
    }
    return g_steal_pointer(&columns);
}

/* Otherwise every column would pass for absent, and every value for null. */
static bool check_findable(const ParquetReader *reader, const ParquetField *fields, size_t count,
                           GError **error)
{
    bool findable = reader->schema.has_ids;

    for (size_t i = 0; i < count; i++)
        findable = findable || fields[i].names;
    return findable || fail(error, ERR_UNSUPPORTED,
                            "Parquet file has no field ids, and no name mapping finds its columns");
}

bool parquet_reader_scan(const ParquetReader *reader, const ParquetField *fields, size_t count,
                         ParquetVisitor visit, void *context, GError **error)
{
    if (!check_findable(reader, fields, count, error))
        return false;
    g_autofree Datum *row = g_new0(Datum, count);
    g_autoptr(GArray) columns = find_columns(reader, fields, count, row, error);
    if (!columns)
        return false;

    ThriftList groups = reader->row_groups;
    ThriftStruct group;
    while (thrift_next(&groups, &group)) {
        int64_t rows = thrift_integer(&group, GROUP_ROWS, 0);

        if (rows > 0 && !open_chunks(reader, &group, rows, columns, error))
            return false;
        for (int64_t i = 0; i < rows; i++)
            if (!read_row(columns, error) || !visit(row, context, error))
                return false;
    }
    return true;
}
