#include "iceberg/manifest/manifest_writer.h"

#include "iceberg/manifest/avro_file.h"
#include "iceberg/manifest/entry_layout.h"
#include "iceberg/manifest/manifest_reader.h"
#include "iceberg/manifest/partition.h"

/* Version 1 requires a block size, which nothing reads. This is what Java writes. */
#define UNUSED_BLOCK_SIZE (64 * 1024 * 1024)

struct ManifestWriter {
    int version;
    GArray *partition_fields;
    AvroSchema *schema;
    AvroWriter *file;
    ManifestFile listed; /* the entry for the manifest list, so far */
};

static json_t *serialized(const json_t *value)
{
    g_autofree char *text = json_text(value);

    return json_string(text);
}

static json_t *header_metadata(int version, const json_t *schema, const json_t *spec)
{
    return json_pack("{so so so so so ss*}", "schema", serialized(schema), "schema-id",
                     json_sprintf("%" PRId64, json_get_int(schema, "schema-id")), "partition-spec",
                     serialized(json_object_get(spec, "fields")), "partition-spec-id",
                     json_sprintf("%" PRId64, json_get_int(spec, "spec-id")), "format-version",
                     json_sprintf("%d", version), "content", version >= 2 ? "data" : NULL);
}

ManifestWriter *manifest_writer_new(int format_version, const json_t *schema, const json_t *spec,
                                    int64_t snapshot_id, const uint8_t *sync, GError **error)
{
    if (!record_check_version(format_version, error))
        return NULL;
    g_autoptr(GArray) fields = partition_fields_new(schema, spec, error);
    if (!fields)
        return NULL;

    g_autoptr(json_t) avro_schema = entry_schema(format_version, partition_schema(fields));
    g_autofree char *text = json_text(avro_schema);
    AvroSchema *parsed = avro_schema_parse(text, strlen(text), error);
    if (!parsed)
        return NULL;

    g_autoptr(json_t) metadata = header_metadata(format_version, schema, spec);
    ManifestWriter *writer = g_new(ManifestWriter, 1);
    *writer = (ManifestWriter){
        .version = format_version,
        .partition_fields = g_steal_pointer(&fields),
        .schema = parsed,
        .file = avro_writer_new(avro_schema, metadata, sync),
        .listed = {
            .spec_id = (int32_t)json_get_int(spec, "spec-id"),
            .sequence_number = MANIFEST_NONE,
            .min_sequence_number = MANIFEST_NONE,
            .added_snapshot_id = snapshot_id,
            .first_row_id = MANIFEST_NONE,
        },
    };
    return writer;
}

void manifest_writer_free(ManifestWriter *writer)
{
    g_array_unref(writer->partition_fields);
    avro_schema_free(writer->schema);
    avro_writer_free(writer->file);
    g_free(writer);
}

/* An entry to write. The fields that hold other records are filled in as it is encoded. */
typedef struct {
    Datum entry[ENTRY_FIELD_COUNT];
    Datum file[FILE_FIELD_COUNT];
    const Datum *partition;
} Draft;

static bool encode_entry(const ManifestWriter *writer, Draft draft, GString *out, GError **error)
{
    g_autoptr(GString) partition = g_string_new(NULL);
    g_autoptr(GString) file = g_string_new(NULL);

    if (!partition_encode(writer->partition_fields, draft.partition, partition, error))
        return false;
    draft.file[FILE_FIELD_CONTENT] = datum_integer(FILE_DATA);
    draft.file[FILE_FIELD_BLOCK_SIZE] = datum_integer(UNUSED_BLOCK_SIZE);
    draft.file[FILE_FIELD_PARTITION] = datum_bytes(partition->str, partition->len);
    if (!record_write(&data_file_layout, writer->version, draft.file, file, error))
        return false;
    draft.entry[ENTRY_FIELD_FILE] = datum_bytes(file->str, file->len);
    return record_write(&entry_layout, writer->version, draft.entry, out, error);
}

static bool write_entry(ManifestWriter *writer, const Draft *draft, GError **error)
{
    g_autoptr(GString) encoded = g_string_new(NULL);
    if (!encode_entry(writer, *draft, encoded, error))
        return false;

    ManifestFile *listed = &writer->listed;
    int64_t status = draft->entry[ENTRY_FIELD_STATUS].integer;
    const Datum *sequence = &draft->entry[ENTRY_FIELD_SEQUENCE];
    listed->files[status]++;
    listed->rows[status] += draft->file[FILE_FIELD_RECORD_COUNT].integer;
    if (sequence->present && (listed->min_sequence_number == MANIFEST_NONE ||
                              sequence->integer < listed->min_sequence_number))
        listed->min_sequence_number = sequence->integer;
    partition_summarize(writer->partition_fields, draft->partition);
    avro_writer_add(writer->file, encoded);
    return true;
}

static Datum column_metric(const ColumnMetrics *column, int field)
{
    switch (field) {
    case FILE_FIELD_COLUMN_SIZES:
        return datum_integer(column->size);
    case FILE_FIELD_VALUE_COUNTS:
        return datum_integer(column->value_count);
    case FILE_FIELD_NULL_COUNTS:
        return datum_integer(column->null_count);
    case FILE_FIELD_LOWER_BOUNDS:
        return record_from_bytes(column->lower);
    default:
        return record_from_bytes(column->upper);
    }
}

static GBytes *encode_metric(const GArray *columns, int field, AvroKind kind)
{
    g_autoptr(GString) pairs = g_string_new(NULL);
    size_t count = 0;

    for (guint i = 0; i < columns->len; i++) {
        const ColumnMetrics *column = &g_array_index(columns, ColumnMetrics, i);
        Datum value = column_metric(column, field);

        if (value.present) {
            put_zigzag(pairs, column->field_id);
            avro_put(pairs, kind, &value);
            count++;
        }
    }
    return avro_array(count, pairs);
}

static GBytes *encode_offsets(const GArray *offsets)
{
    g_autoptr(GString) elements = g_string_new(NULL);

    for (guint i = 0; i < offsets->len; i++)
        put_zigzag(elements, g_array_index(offsets, int64_t, i));
    return avro_array(offsets->len, elements);
}

bool manifest_writer_add(ManifestWriter *writer, const char *path, const Datum *partition,
                         const FileMetrics *metrics, GError **error)
{
    const GArray *columns = metrics->columns;
    g_autoptr(GBytes) sizes = encode_metric(columns, FILE_FIELD_COLUMN_SIZES, AVRO_LONG);
    g_autoptr(GBytes) values = encode_metric(columns, FILE_FIELD_VALUE_COUNTS, AVRO_LONG);
    g_autoptr(GBytes) nulls = encode_metric(columns, FILE_FIELD_NULL_COUNTS, AVRO_LONG);
    g_autoptr(GBytes) lower = encode_metric(columns, FILE_FIELD_LOWER_BOUNDS, AVRO_BYTES);
    g_autoptr(GBytes) upper = encode_metric(columns, FILE_FIELD_UPPER_BOUNDS, AVRO_BYTES);
    g_autoptr(GBytes) offsets = encode_offsets(metrics->split_offsets);
    Draft draft = {
        .entry = {
            [ENTRY_FIELD_STATUS] = datum_integer(ENTRY_ADDED),
            [ENTRY_FIELD_SNAPSHOT_ID] = datum_integer(writer->listed.added_snapshot_id),
        },
        .file = {
            [FILE_FIELD_PATH] = datum_string(path),
            [FILE_FIELD_FORMAT] = datum_string("PARQUET"),
            [FILE_FIELD_RECORD_COUNT] = datum_integer(metrics->record_count),
            [FILE_FIELD_SIZE] = datum_integer(metrics->file_size),
            [FILE_FIELD_COLUMN_SIZES] = record_from_bytes(sizes),
            [FILE_FIELD_VALUE_COUNTS] = record_from_bytes(values),
            [FILE_FIELD_NULL_COUNTS] = record_from_bytes(nulls),
            [FILE_FIELD_LOWER_BOUNDS] = record_from_bytes(lower),
            [FILE_FIELD_UPPER_BOUNDS] = record_from_bytes(upper),
            [FILE_FIELD_SPLIT_OFFSETS] = record_from_bytes(offsets),
        },
        .partition = partition,
    };

    return write_entry(writer, &draft, error);
}

/* The type that we write for a field of one of our own records, or NULL if it has no such field. */
static const AvroType *own_field_type(const AvroType *record, int32_t id)
{
    for (size_t i = 0; i < record->count; i++) {
        const AvroType *type = record->members[i].type;

        if (record->members[i].id == id)
            return type->kind == AVRO_UNION ? type->members[1].type : type;
    }
    return NULL;
}

/* Statistics are copied still encoded, so each must have the form that we declare for it. */
static bool check_file_copies(const ManifestWriter *writer, const Record *file, GError **error)
{
    const AvroType *own =
        own_field_type(writer->schema->root, entry_layout.fields[ENTRY_FIELD_FILE].id);

    for (int i = FILE_FIELD_COLUMN_SIZES; i < FILE_FIELD_COUNT; i++) {
        const RecordField *field = &data_file_layout.fields[i];
        if (!file->values[i].present)
            continue;

        const AvroType *type = own_field_type(own, field->id);
        if (!type || !avro_type_copies_to(file->types[i], type))
            return fail(error, ERR_UNSUPPORTED, "Its field %s cannot be kept", field->name);
    }
    return true;
}

typedef struct {
    ManifestWriter *writer;
    Datum *partition; /* room for one tuple */
    int64_t rows;
    bool checked; /* false on the first pass, which writes nothing */
} Merge;

static bool check_entry(Merge *merge, const ManifestEntry *entry, GError **error)
{
    if (entry->content != FILE_DATA)
        return fail(error, ERR_UNSUPPORTED, "It holds delete files");
    if (entry->record->entry.has_unknown || entry->record->file.has_unknown)
        return fail(error, ERR_UNSUPPORTED, "It has a field that is not known");
    if (entry->snapshot_id == MANIFEST_NONE || entry->sequence_number < 0)
        return fail(error, ERR_UNSUPPORTED, "An entry has no snapshot id or no sequence number");
    if (merge->writer->version < 2 && entry->sequence_number != 0)
        return fail(error, ERR_UNSUPPORTED, "Its sequence numbers cannot be kept");
    if (merge->writer->version < 3 && entry->first_row_id != MANIFEST_NONE)
        return fail(error, ERR_UNSUPPORTED, "Its row ids cannot be kept");
    /* Imported Avro files were once listed with -1 records. */
    if (entry->record_count < 0 || entry->record_count > INT64_MAX - merge->rows)
        return fail(error, ERR_UNSUPPORTED, "A file's %" PRId64 " records cannot be counted",
                    entry->record_count);
    merge->rows += entry->record_count;
    return check_file_copies(merge->writer, &entry->record->file, error);
}

static bool merge_entry(const ManifestEntry *entry, void *context, GError **error)
{
    Merge *merge = context;
    const Record *file = &entry->record->file;
    AvroValue partition = { file->types[FILE_FIELD_PARTITION], file->values[FILE_FIELD_PARTITION] };

    if (entry->status == ENTRY_DELETED)
        return true;
    if (!partition_decode(merge->writer->partition_fields, &partition, merge->partition, error))
        return false;
    if (!merge->checked)
        return check_entry(merge, entry, error);

    Draft draft = {
        .entry = {
            [ENTRY_FIELD_STATUS] = datum_integer(ENTRY_EXISTING),
            [ENTRY_FIELD_SNAPSHOT_ID] = datum_integer(entry->snapshot_id),
            [ENTRY_FIELD_SEQUENCE] = datum_integer(entry->sequence_number),
            [ENTRY_FIELD_FILE_SEQUENCE] = record_from_number(entry->file_sequence_number),
        },
        .partition = merge->partition,
    };
    memcpy(draft.file, file->values, sizeof draft.file);
    draft.file[FILE_FIELD_FIRST_ROW_ID] = record_from_number(entry->first_row_id);
    return write_entry(merge->writer, &draft, error);
}

bool manifest_writer_merge(ManifestWriter *writer, const ManifestFile *manifest, GBytes *file,
                           GError **error)
{
    g_autofree Datum *partition = g_new(Datum, writer->partition_fields->len);
    Merge merge = { writer, partition, writer->listed.rows[ENTRY_EXISTING] };

    if (manifest->content != MANIFEST_DATA)
        return fail(error, ERR_UNSUPPORTED, "It holds delete files");
    if (manifest->spec_id != writer->listed.spec_id)
        return fail(error, ERR_UNSUPPORTED, "It is of partition spec %d, not %d", manifest->spec_id,
                    writer->listed.spec_id);

    /* Reading twice is what leaves the writer as it was when the last entry is refused. */
    if (!manifest_read(file, manifest, merge_entry, &merge, error))
        return false;
    merge.checked = true;
    return manifest_read(file, manifest, merge_entry, &merge, error);
}

GBytes *manifest_writer_finish(ManifestWriter *writer, const char *path, ManifestFile **manifest)
{
    GBytes *file = avro_writer_finish(writer->file);

    *manifest = g_memdup2(&writer->listed, sizeof writer->listed);
    (*manifest)->path = g_strdup(path);
    (*manifest)->length = (int64_t)g_bytes_get_size(file);
    (*manifest)->partitions = partition_summaries(writer->partition_fields);
    return file;
}
