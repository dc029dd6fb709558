/* SHA-256, and bytes as hexadecimal text. */
#pragma once

#include <glib.h>

#define SHA256_HEX_LENGTH 64

/* Both return new lower-case strings. */
char *sha256_hex(const void *data, size_t size);
char *hex_encode(const void *data, size_t size);
