#include "iceberg/manifest/entry_layout.h"

static const RecordField entry_fields[] = {
    [ENTRY_FIELD_STATUS] = { 0, AVRO_INT, "status", "rrr" },
    [ENTRY_FIELD_SNAPSHOT_ID] = { 1, AVRO_LONG, "snapshot_id", "roo" },
    [ENTRY_FIELD_SEQUENCE] = { 3, AVRO_LONG, "sequence_number", "-oo" },
    [ENTRY_FIELD_FILE_SEQUENCE] = { 4, AVRO_LONG, "file_sequence_number", "-oo" },
    [ENTRY_FIELD_FILE] = { 2, AVRO_RECORD, "data_file", "rrr" },
};

static const RecordField file_fields[] = {
    [FILE_FIELD_CONTENT] = { 134, AVRO_INT, "content", "-rr" },
    [FILE_FIELD_PATH] = { 100, AVRO_STRING, "file_path", "rrr" },
    [FILE_FIELD_FORMAT] = { 101, AVRO_STRING, "file_format", "rrr" },
    [FILE_FIELD_PARTITION] = { 102, AVRO_RECORD, "partition", "rrr" },
    [FILE_FIELD_RECORD_COUNT] = { 103, AVRO_LONG, "record_count", "rrr" },
    [FILE_FIELD_SIZE] = { 104, AVRO_LONG, "file_size_in_bytes", "rrr" },
    [FILE_FIELD_BLOCK_SIZE] = { 105, AVRO_LONG, "block_size_in_bytes", "r--" },
    [FILE_FIELD_COLUMN_SIZES] = { 108, AVRO_ARRAY, "column_sizes", "ooo" },
    [FILE_FIELD_VALUE_COUNTS] = { 109, AVRO_ARRAY, "value_counts", "ooo" },
    [FILE_FIELD_NULL_COUNTS] = { 110, AVRO_ARRAY, "null_value_counts", "ooo" },
    [FILE_FIELD_NAN_COUNTS] = { 137, AVRO_ARRAY, "nan_value_counts", "ooo" },
    [FILE_FIELD_LOWER_BOUNDS] = { 125, AVRO_ARRAY, "lower_bounds", "ooo" },
    [FILE_FIELD_UPPER_BOUNDS] = { 128, AVRO_ARRAY, "upper_bounds", "ooo" },
    [FILE_FIELD_KEY_METADATA] = { 131, AVRO_BYTES, "key_metadata", "ooo" },
    [FILE_FIELD_SPLIT_OFFSETS] = { 132, AVRO_ARRAY, "split_offsets", "ooo" },
    [FILE_FIELD_EQUALITY_IDS] = { 135, AVRO_ARRAY, "equality_ids", "-oo" },
    [FILE_FIELD_SORT_ORDER_ID] = { 140, AVRO_INT, "sort_order_id", "ooo" },
    [FILE_FIELD_FIRST_ROW_ID] = { 142, AVRO_LONG, "first_row_id", "--o" },
    [FILE_FIELD_REFERENCED_FILE] = { 143, AVRO_STRING, "referenced_data_file", "-oo" },
    [FILE_FIELD_CONTENT_OFFSET] = { 144, AVRO_LONG, "content_offset", "--o" },
    [FILE_FIELD_CONTENT_SIZE] = { 145, AVRO_LONG, "content_size_in_bytes", "--o" },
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
