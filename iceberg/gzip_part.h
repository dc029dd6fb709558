/* A text that is compressed once, and then sent many times as the middle of a gzip stream. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GBytes *blocks; /* of deflate, ending on a byte and with no final block */
    uint32_t crc;
    size_t size; /* of the text */
} GzipPart;

GzipPart *gzip_part_new(GBytes *text);
void gzip_part_free(GzipPart *part);

/*
 * Head, `part->blocks` and tail in a row are the gzip of `before`, the text and `after`. The two
 * ends are not compressed, so the stream's length tells nothing about a secret in them.
 */
GBytes *gzip_head(GBytes *before);
GBytes *gzip_tail(GBytes *before, const GzipPart *part, GBytes *after);
