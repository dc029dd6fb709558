/* Unpredictable values, from OpenSSL. The process ends if none can be had. */
#pragma once

#include <glib.h>
#include <stdint.h>

void random_bytes(void *out, size_t size);

/* A positive 63-bit number. */
int64_t random_id(void);

/* New strings: `digits` (an even number) hexadecimal digits, and a version 4 UUID. */
char *random_hex(size_t digits);
char *random_uuid(void);
