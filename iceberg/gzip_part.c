/* The framing is that of RFC 1952, and stored blocks are those of RFC 1951, section 3.2.4. */
#include "iceberg/gzip_part.h"

#include <stdbool.h>
#define ZLIB_CONST
#include <zlib.h>

/* deflateBound() does not count the empty block that a flush adds. */
#define FLUSH_BYTES 16

static uint32_t crc_after(uint32_t crc, GBytes *bytes)
{
    size_t size = 0;
    const Bytef *data = g_bytes_get_data(bytes, &size);

    /* To zlib, NULL asks for the initial value. */
    return size ? (uint32_t)crc32_z(crc, data, size) : crc;
}

GzipPart *gzip_part_new(GBytes *text)
{
    size_t size = 0;
    z_stream stream = { .next_in = g_bytes_get_data(text, &size) };
    g_assert(size <= INT32_MAX);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("zlib is out of memory");

    stream.avail_in = (uInt)size;
    stream.avail_out = (uInt)deflateBound(&stream, size) + FLUSH_BYTES;
    void *out = stream.next_out = g_malloc(stream.avail_out);
    if (deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0)
        g_error("zlib could not compress %zu bytes", size);
    deflateEnd(&stream);

    GzipPart *part = g_new(GzipPart, 1);
    part->blocks = g_bytes_new_take(g_realloc(out, stream.total_out), stream.total_out);
    part->crc = crc_after(0, text);
    part->size = size;
    return part;
}

void gzip_part_free(GzipPart *part)
{
    g_bytes_unref(part->blocks);
    g_free(part);
}

static void append_little_endian(GString *out, uint32_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        g_string_append_c(out, (char)(value >> (8 * i)));
}

static void append_stored(GString *out, GBytes *text, bool ends_stream)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);

    for (size_t at = 0, length; at < size; at += length) {
        length = MIN(size - at, UINT16_MAX);
        g_string_append_c(out, 0);
        append_little_endian(out, (uint32_t)length, 2);
        append_little_endian(out, ~(uint32_t)length, 2);
        g_string_append_len(out, data + at, (gssize)length);
    }
    if (ends_stream)
        g_string_append_len(out, "\x01\x00\x00\xff\xff", 5);
}

GBytes *gzip_head(GBytes *before)
{
    /* The magic number, deflate, no flags, no time, and an unknown system. */
    GString *out = g_string_new_len("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);

    append_stored(out, before, false);
    return g_string_free_to_bytes(out);
}

GBytes *gzip_tail(GBytes *before, const GzipPart *part, GBytes *after)
{
    GString *out = g_string_new(NULL);
    uint32_t crc = (uint32_t)crc32_combine(crc_after(0, before), part->crc, (z_off_t)part->size);
    size_t size = g_bytes_get_size(before) + part->size + g_bytes_get_size(after);

    append_stored(out, after, true);
    append_little_endian(out, crc_after(crc, after), 4);
    append_little_endian(out, (uint32_t)size, 4);
    return g_string_free_to_bytes(out);
}
