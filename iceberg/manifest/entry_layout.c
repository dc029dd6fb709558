#include "iceberg/manifest/entry_layout.h"

static const RecordField entry_fields[] = {
    [ENTRY_FIELD_STATUS] = { 0, "status", AVRO_INT, "rrr" },
    [ENTRY_FIELD_SNAPSHOT_ID] = { 1, "snapshot_id", AVRO_LONG, "roo" },
    [ENTRY_FIELD_SEQUENCE] = { 3, "sequence_number", AVRO_LONG, "-oo" },
    [ENTRY_FIELD_FILE_SEQUENCE] = { 4, "file_sequence_number", AVRO_LONG, "-oo" },
    [ENTRY_FIELD_FILE] = { 2, "data_file", AVRO_RECORD, "rrr" },
};

static const RecordField file_fields[] = {
    [FILE_FIELD_CONTENT] = { 134, "content", AVRO_INT, "-rr" },
    [FILE_FIELD_PATH] = { 100, "file_path", AVRO_STRING, "rrr" },
    [FILE_FIELD_FORMAT] = { 101, "file_format", AVRO_STRING, "rrr" },
    [FILE_FIELD_PARTITION] = { 102, "partition", AVRO_RECORD, "rrr" },
    [FILE_FIELD_RECORD_COUNT] = { 103, "record_count", AVRO_LONG, "rrr" },
    [FILE_FIELD_SIZE] = { 104, "file_size_in_bytes", AVRO_LONG, "rrr" },
    [FILE_FIELD_BLOCK_SIZE] = { 105, "block_size_in_bytes", AVRO_LONG, "r--" },
    [FILE_FIELD_COLUMN_SIZES] = { 108, "column_sizes", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_VALUE_COUNTS] = { 109, "value_counts", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_NULL_COUNTS] = { 110, "null_value_counts", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_NAN_COUNTS] = { 137, "nan_value_counts", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_LOWER_BOUNDS] = { 125, "lower_bounds", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_UPPER_BOUNDS] = { 128, "upper_bounds", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_KEY_METADATA] = { 131, "key_metadata", AVRO_BYTES, "ooo" },
    [FILE_FIELD_SPLIT_OFFSETS] = { 132, "split_offsets", AVRO_ARRAY, "ooo" },
    [FILE_FIELD_EQUALITY_IDS] = { 135, "equality_ids", AVRO_ARRAY, "-oo" },
    [FILE_FIELD_SORT_ORDER_ID] = { 140, "sort_order_id", AVRO_INT, "ooo" },
    [FILE_FIELD_FIRST_ROW_ID] = { 142, "first_row_id", AVRO_LONG, "--o" },
    [FILE_FIELD_REFERENCED_FILE] = { 143, "referenced_data_file", AVRO_STRING, "-oo" },
    [FILE_FIELD_CONTENT_OFFSET] = { 144, "content_offset", AVRO_LONG, "--o" },
    [FILE_FIELD_CONTENT_SIZE] = { 145, "content_size_in_bytes", AVRO_LONG, "--o" },
};
G_STATIC_ASSERT(FILE_FIELD_COUNT <= RECORD_MAX_FIELDS);

const RecordLayout entry_layout = { "manifest_entry", entry_fields, ENTRY_FIELD_COUNT };
const RecordLayout data_file_layout = { "data_file", file_fields, FILE_FIELD_COUNT };

/* A map from field ids. The id of its values always follows that of its keys. */
static json_t *map_schema(int32_t key_id, const char *value_type)
{
    return json_pack("{ss ss s{ss so s[oo]}}", "type", "array", "logicalType", "map", "items",
                     "type", "record", "name", json_sprintf("k%d_v%d", key_id, key_id + 1),
                     "fields", record_field_schema(key_id, "key", json_string("int"), false),
                     record_field_schema(key_id + 1, "value", json_string(value_type), false));
}

static json_t *list_schema(int32_t element_id, const char *element_type)
{
    return json_pack("{ss ss si}", "type", "array", "items", element_type, "element-id",
                     element_id);
}

json_t *entry_schema(int version, json_t *partition)
{
    json_t *in_file[FILE_FIELD_COUNT] = {
        [FILE_FIELD_PARTITION] = partition,
        [FILE_FIELD_COLUMN_SIZES] = map_schema(117, "long"),
        [FILE_FIELD_VALUE_COUNTS] = map_schema(119, "long"),
        [FILE_FIELD_NULL_COUNTS] = map_schema(121, "long"),
        [FILE_FIELD_NAN_COUNTS] = map_schema(138, "long"),
        [FILE_FIELD_LOWER_BOUNDS] = map_schema(126, "bytes"),
        [FILE_FIELD_UPPER_BOUNDS] = map_schema(129, "bytes"),
        [FILE_FIELD_SPLIT_OFFSETS] = list_schema(133, "long"),
        [FILE_FIELD_EQUALITY_IDS] = list_schema(136, "int"),
    };
    json_t *in_entry[ENTRY_FIELD_COUNT] = {
        [ENTRY_FIELD_FILE] = record_schema(&data_file_layout, version, in_file),
    };

    return record_schema(&entry_layout, version, in_entry);
}
