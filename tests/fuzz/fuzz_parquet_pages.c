/* The pages of one column chunk. Four bytes give its type, optionality, codec and values. */
#include "iceberg/parquet/chunk_reader.h"
#include "iceberg/parquet/thrift.h"
#include "tests/fuzz/fuzz.h"

#define OVER(literal) cursor_over(literal, sizeof(literal) - 1)

/* In the delta encoding, with blocks of 8: the numbers 0, 1 and 1, and three ones. */
#define PREFIXES "\x08\1\3\0\0\1\1"
#define ONES "\x08\1\3\2\0\0"

static const PhysicalType types[] = { PHYSICAL_BYTE_ARRAY, PHYSICAL_INT32, PHYSICAL_INT64,
                                      PHYSICAL_INT96 };

bool fuzz_input(GBytes *input)
{
    Cursor bytes = cursor_over_bytes(input);
    PhysicalType type = types[cursor_little_endian(&bytes, 1) % G_N_ELEMENTS(types)];
    bool optional = cursor_little_endian(&bytes, 1) % 2;
    int64_t compression = (int64_t)cursor_little_endian(&bytes, 1);
    int64_t values = (int64_t)cursor_little_endian(&bytes, 1);
    g_autoptr(GBytes) chunk = g_bytes_new(bytes.at, bytes.left);
    g_autoptr(GError) error = NULL;
    ChunkReader *reader = chunk_reader_new(chunk, type, optional, compression, values, &error);
    Datum value;

    while (reader && values > 0 && chunk_reader_next(reader, &value, &error)) {
        datum_fits(&(Type){ TYPE_STRING }, &value);
        values--;
    }
    g_clear_pointer(&reader, chunk_reader_free);
    if (error || values > 0)
        expect_file_error(error);
    return !error;
}

static void put_page(GString *out, int kind, int count, int encoding, Cursor levels, Cursor values)
{
    ThriftWriter header = { out };

    thrift_put_i32(&header, PAGE_KIND, kind);
    thrift_put_i32(&header, PAGE_PLAIN_SIZE, (int32_t)(levels.left + values.left));
    thrift_put_i32(&header, PAGE_STORED_SIZE, (int32_t)(levels.left + values.left));

    ThriftWriter details =
        thrift_put_struct(&header, kind == PAGE_KIND_DATA      ? PAGE_DATA
                                   : kind == PAGE_KIND_DATA_V2 ? PAGE_DATA_V2
                                                               : PAGE_DICTIONARY);
    thrift_put_i32(&details, DATA_VALUES, count);
    thrift_put_i32(&details, kind == PAGE_KIND_DATA_V2 ? DATA_V2_ENCODING : DATA_ENCODING,
                   encoding);
    if (kind == PAGE_KIND_DATA_V2)
        thrift_put_i32(&details, DATA_V2_DEFINITION_SIZE, (int32_t)levels.left);
    thrift_end(&details);
    thrift_end(&header);
    g_string_append_len(out, levels.at, (gssize)levels.left);
    g_string_append_len(out, values.at, (gssize)values.left);
}

/* A dictionary of one value, then a page of each version with three values and a null. */
static void add_seed(GPtrArray *seeds, char type_index, int encoding, Cursor values)
{
    GString *out = g_string_new_len((char[]){ type_index, true, COMPRESSION_NONE, 8 }, 4);

    put_page(out, PAGE_KIND_DICTIONARY, 1, ENCODING_PLAIN, OVER(""), OVER("\x08\0\0\0abcdefgh"));
    put_page(out, PAGE_KIND_DATA, 4, encoding, OVER("\2\0\0\0\3\x0d"), values);
    put_page(out, PAGE_KIND_DATA_V2, 4, encoding, OVER("\6\1\2\0"), values);
    g_ptr_array_add(seeds, g_string_free_to_bytes(out));
}

void fuzz_seeds(GPtrArray *seeds)
{
    add_seed(seeds, 0, ENCODING_PLAIN, OVER("\1\0\0\0a\0\0\0\0\1\0\0\0z"));
    add_seed(seeds, 0, ENCODING_RLE_DICTIONARY, OVER("\1\6\0"));
    add_seed(seeds, 3, ENCODING_PLAIN_DICTIONARY, OVER("\2\3\0\0"));
    add_seed(seeds, 1, ENCODING_DELTA_BINARY_PACKED, OVER(PREFIXES));
    add_seed(seeds, 0, ENCODING_DELTA_LENGTH_BYTE_ARRAY, OVER(ONES "xyz"));
    add_seed(seeds, 0, ENCODING_DELTA_BYTE_ARRAY, OVER(PREFIXES ONES "xyz"));
}
