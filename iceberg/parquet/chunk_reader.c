#include "iceberg/parquet/chunk_reader.h"

#include <zlib.h>

#include "iceberg/codec.h"
#include "iceberg/parquet/page_values.h"
#include "iceberg/parquet/parquet_reader.h"
#include "iceberg/parquet/thrift.h"

struct ChunkReader {
    GBytes *chunk;
    PhysicalType type;
    bool optional;
    Codec codec;
    Cursor pages;        /* those not opened yet */
    int64_t values_left; /* in those pages */
    Dictionary *dictionary;

    GBytes *page; /* decompressed */
    int64_t left_in_page;
    RleDecoder levels; /* 1 for a value, 0 for a null */
    PageValues values;
};

static bool find_codec(int64_t compression, Codec *codec, GError **error)
{
    static const char *const refused[] = {
        [3] = "LZO", [4] = "BROTLI", [5] = "LZ4", [7] = "LZ4_RAW"
    };

    if (compression == COMPRESSION_NONE)
        *codec = CODEC_NONE;
    else if (compression == COMPRESSION_SNAPPY)
        *codec = CODEC_SNAPPY;
    else if (compression == COMPRESSION_GZIP)
        *codec = CODEC_GZIP;
    else if (compression == COMPRESSION_ZSTD)
        *codec = CODEC_ZSTD;
    else if ((uint64_t)compression < G_N_ELEMENTS(refused))
        return fail(error, ERR_UNSUPPORTED, "Codec %s is not supported", refused[compression]);
    else
        return fail(error, ERR_UNSUPPORTED, "Codec number %" PRId64 " is not supported",
                    compression);
    return true;
}

ChunkReader *chunk_reader_new(GBytes *chunk, PhysicalType type, bool optional, int64_t compression,
                              int64_t values, GError **error)
{
    Codec codec = CODEC_NONE;
    if (!find_codec(compression, &codec, error))
        return NULL;

    ChunkReader *reader = g_new(ChunkReader, 1);
    *reader = (ChunkReader){ g_bytes_ref(chunk),       type,  optional, codec,
                             cursor_over_bytes(chunk), values };
    return reader;
}

void chunk_reader_free(ChunkReader *reader)
{
    page_values_clear(&reader->values);
    g_clear_pointer(&reader->dictionary, dictionary_free);
    g_bytes_unref(reader->page);
    g_bytes_unref(reader->chunk);
    g_free(reader);
}

static bool decompress_page(ChunkReader *reader, Codec codec, Cursor stored, int64_t size,
                            GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (size > PARQUET_MAX_PAGE_BYTES)
        return fail(error, ERR_TOO_LARGE, "A page is larger than the limit of %d bytes",
                    PARQUET_MAX_PAGE_BYTES);
    g_bytes_unref(reader->page);
    /* Writers store the values of a page of nulls as no bytes, whatever the codec. */
    reader->page = codec_decompress(stored.left ? codec : CODEC_NONE, stored.at, stored.left,
                                    (size_t)MAX(size, 0), &cause);
    if (error_is(cause, ERR_CORRUPT))
        return fail(error, ERR_CORRUPT, "%s", cause->message);
    return (reader->page && (int64_t)g_bytes_get_size(reader->page) == size) ||
           fail(error, ERR_CORRUPT, "A page does not have the size in its header");
}

static bool open_dictionary(ChunkReader *reader, const ThriftStruct *header, Cursor stored,
                            GError **error)
{
    ThriftStruct details = thrift_struct(header, PAGE_DICTIONARY);
    int64_t encoding = thrift_integer(&details, DICTIONARY_ENCODING, ENCODING_PLAIN);

    if (reader->dictionary)
        return fail(error, ERR_CORRUPT, "A chunk has two dictionaries");
    if (encoding != ENCODING_PLAIN && encoding != ENCODING_PLAIN_DICTIONARY)
        return fail_encoding(encoding, error);
    if (!decompress_page(reader, reader->codec, stored, thrift_integer(header, PAGE_PLAIN_SIZE, -1),
                         error))
        return false;
    reader->dictionary = dictionary_new(reader->type, reader->page,
                                        thrift_integer(&details, DICTIONARY_VALUES, 0), error);
    return reader->dictionary != NULL;
}

static bool start_values(ChunkReader *reader, int64_t count, int64_t encoding, Cursor levels,
                         Cursor values, GError **error)
{
    if (count < 0 || count > reader->values_left || encoding < 0 || levels.failed)
        return fail(error, ERR_CORRUPT, "A data page does not match its header or its chunk");
    reader->values_left -= count;
    reader->left_in_page = count;
    reader->levels = rle_open(levels, 1);
    return page_values_open(&reader->values, reader->type, encoding, values, reader->dictionary,
                            error);
}

static bool open_data(ChunkReader *reader, const ThriftStruct *header, Cursor stored,
                      GError **error)
{
    ThriftStruct details = thrift_struct(header, PAGE_DATA);
    int64_t level_encoding = thrift_integer(&details, DATA_DEFINITION_ENCODING, ENCODING_RLE);

    if (reader->optional && level_encoding != ENCODING_RLE)
        return fail_encoding(level_encoding, error);
    if (!decompress_page(reader, reader->codec, stored, thrift_integer(header, PAGE_PLAIN_SIZE, -1),
                         error))
        return false;

    Cursor bytes = cursor_over_bytes(reader->page);
    Cursor levels = cursor_take(&bytes, reader->optional ? cursor_little_endian(&bytes, 4) : 0);
    return start_values(reader, thrift_integer(&details, DATA_VALUES, -1),
                        thrift_integer(&details, DATA_ENCODING, -1), levels, bytes, error);
}

/* Here the levels come before the compressed part. */
static bool open_data_v2(ChunkReader *reader, const ThriftStruct *header, Cursor stored,
                         GError **error)
{
    ThriftStruct details = thrift_struct(header, PAGE_DATA_V2);
    Codec codec =
        thrift_integer(&details, DATA_V2_IS_COMPRESSED, true) ? reader->codec : CODEC_NONE;
    Cursor repeats =
        cursor_take(&stored, (uint64_t)thrift_integer(&details, DATA_V2_REPETITION_SIZE, 0));
    Cursor levels =
        cursor_take(&stored, (uint64_t)thrift_integer(&details, DATA_V2_DEFINITION_SIZE, 0));
    int64_t size = MAX(thrift_integer(header, PAGE_PLAIN_SIZE, -1), -1);

    return decompress_page(reader, codec, stored, size - (int64_t)(repeats.left + levels.left),
                           error) &&
           start_values(reader, thrift_integer(&details, DATA_V2_VALUES, -1),
                        thrift_integer(&details, DATA_V2_ENCODING, -1), levels,
                        cursor_over_bytes(reader->page), error);
}

static bool open_page(ChunkReader *reader, GError **error)
{
    ThriftStruct header;
    if (!thrift_read(&reader->pages, &header))
        return fail(error, ERR_CORRUPT, "A page header is missing or damaged");

    Cursor stored =
        cursor_take(&reader->pages, (uint64_t)thrift_integer(&header, PAGE_STORED_SIZE, -1));
    if (stored.failed)
        return fail(error, ERR_CORRUPT, "A page is cut off");
    if (thrift_has(&header, PAGE_CRC) && (uint32_t)thrift_integer(&header, PAGE_CRC, 0) !=
                                             crc32_z(0, (const Bytef *)stored.at, stored.left))
        return fail(error, ERR_CORRUPT, "A page does not match its checksum");

    int64_t kind = thrift_integer(&header, PAGE_KIND, -1);
    switch (kind) {
    case PAGE_KIND_DATA:
        return open_data(reader, &header, stored, error);
    case PAGE_KIND_DATA_V2:
        return open_data_v2(reader, &header, stored, error);
    case PAGE_KIND_DICTIONARY:
        return open_dictionary(reader, &header, stored, error);
    case PAGE_KIND_INDEX:
        return true;
    default:
        return fail(error, ERR_UNSUPPORTED, "Page type %" PRId64 " is not supported", kind);
    }
}

bool chunk_reader_next(ChunkReader *reader, Datum *value, GError **error)
{
    while (reader->left_in_page == 0)
        if (!open_page(reader, error))
            return false;
    reader->left_in_page--;

    uint64_t level = reader->optional ? rle_next(&reader->levels) : 1;
    if (level > 1 || reader->levels.input.failed)
        return fail(error, ERR_CORRUPT, "A page has damaged definition levels");
    *value = (Datum){ 0 };
    return level == 0 || page_values_next(&reader->values, value) ||
           fail(error, ERR_CORRUPT, "A page has damaged or too few values");
}
