/* The numbers of the Parquet format: its enumerations, and the field ids of its Thrift structs. */
#pragma once

#define PARQUET_MAGIC "PAR1"
#define PARQUET_MAGIC_BYTES 4

typedef enum {
    PHYSICAL_INT32 = 1,
    PHYSICAL_INT64 = 2,
    PHYSICAL_INT96 = 3,
    PHYSICAL_BYTE_ARRAY = 6,
} PhysicalType;

enum {
    REPETITION_REQUIRED = 0,
    REPETITION_OPTIONAL = 1,
};

/* The older way to annotate a type. */
enum {
    CONVERTED_UTF8 = 0,
    CONVERTED_DATE = 6,
    CONVERTED_TIMESTAMP_MILLIS = 9,
    CONVERTED_TIMESTAMP_MICROS = 10,
};

enum {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    ENCODING_DELTA_BINARY_PACKED = 5,
    ENCODING_DELTA_LENGTH_BYTE_ARRAY = 6,
    ENCODING_DELTA_BYTE_ARRAY = 7,
    ENCODING_RLE_DICTIONARY = 8,
};

enum {
    COMPRESSION_NONE = 0,
    COMPRESSION_SNAPPY = 1,
    COMPRESSION_GZIP = 2,
    COMPRESSION_ZSTD = 6,
};

enum {
    PAGE_KIND_DATA = 0,
    PAGE_KIND_INDEX = 1,
    PAGE_KIND_DICTIONARY = 2,
    PAGE_KIND_DATA_V2 = 3,
};

/* FileMetaData */
enum {
    FOOTER_VERSION = 1,
    FOOTER_SCHEMA = 2,
    FOOTER_ROWS = 3,
    FOOTER_ROW_GROUPS = 4,
    FOOTER_CREATED_BY = 6,
    FOOTER_COLUMN_ORDERS = 7,
    FOOTER_ENCRYPTION = 8,
};

/* ColumnOrder */
enum {
    ORDER_BY_TYPE = 1,
};

/* SchemaElement */
enum {
    ELEMENT_TYPE = 1,
    ELEMENT_REPETITION = 3,
    ELEMENT_NAME = 4,
    ELEMENT_CHILDREN = 5,
    ELEMENT_CONVERTED_TYPE = 6,
    ELEMENT_FIELD_ID = 9,
    ELEMENT_LOGICAL_TYPE = 10,
};

/* LogicalType */
enum {
    LOGICAL_STRING = 1,
    LOGICAL_DATE = 6,
    LOGICAL_TIMESTAMP = 8,
};

/* TimestampType */
enum {
    TIMESTAMP_IS_UTC = 1,
    TIMESTAMP_UNIT = 2,
};

/* TimeUnit */
enum {
    UNIT_MILLIS = 1,
    UNIT_MICROS = 2,
    UNIT_NANOS = 3,
};

/* RowGroup */
enum {
    GROUP_COLUMNS = 1,
    GROUP_PLAIN_SIZE = 2,
    GROUP_ROWS = 3,
    GROUP_OFFSET = 5,
    GROUP_STORED_SIZE = 6,
};

/* ColumnChunk */
enum {
    CHUNK_FILE_PATH = 1,
    CHUNK_OFFSET = 2,
    CHUNK_METADATA = 3,
};

/* ColumnMetaData */
enum {
    COLUMN_TYPE = 1,
    COLUMN_ENCODINGS = 2,
    COLUMN_PATH = 3,
    COLUMN_COMPRESSION = 4,
    COLUMN_VALUES = 5,
    COLUMN_PLAIN_SIZE = 6,
    COLUMN_STORED_SIZE = 7,
    COLUMN_DATA_OFFSET = 9,
    COLUMN_DICTIONARY_OFFSET = 11,
    COLUMN_STATISTICS = 12,
};

/* Statistics */
enum {
    STATISTICS_NULLS = 3,
    STATISTICS_MAX = 5,
    STATISTICS_MIN = 6,
    STATISTICS_MAX_IS_EXACT = 7,
    STATISTICS_MIN_IS_EXACT = 8,
};

/* PageHeader */
enum {
    PAGE_KIND = 1,
    PAGE_PLAIN_SIZE = 2,
    PAGE_STORED_SIZE = 3,
    PAGE_CRC = 4,
    PAGE_DATA = 5,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_V2 = 8,
};

/* DictionaryPageHeader */
enum {
    DICTIONARY_VALUES = 1,
    DICTIONARY_ENCODING = 2,
};

/* DataPageHeader */
enum {
    DATA_VALUES = 1,
    DATA_ENCODING = 2,
    DATA_DEFINITION_ENCODING = 3,
    DATA_REPETITION_ENCODING = 4,
};

/* DataPageHeaderV2 */
enum {
    DATA_V2_VALUES = 1,
    DATA_V2_ENCODING = 4,
    DATA_V2_DEFINITION_SIZE = 5,
    DATA_V2_REPETITION_SIZE = 6,
    DATA_V2_IS_COMPRESSED = 7,
};
