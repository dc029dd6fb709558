/* The values of one page, in whichever encoding, decoded one at a time. */
#pragma once

#include "iceberg/datum.h"
#include "iceberg/parquet/format.h"
#include "iceberg/parquet/packed.h"

typedef struct {
    GBytes *page;    /* PLAIN values */
    GArray *offsets; /* uint32_t: where each starts */
} Dictionary;

/* Takes a reference to `page`, which holds `count` values. */
Dictionary *dictionary_new(PhysicalType type, GBytes *page, int64_t count, GError **error);
void dictionary_free(Dictionary *dictionary);

/* It starts as all zeros, and may be opened again for the next page. */
typedef struct {
    PhysicalType type;
    int64_t encoding;
    Cursor bytes; /* PLAIN values, or the strings that follow their lengths */
    const Dictionary *dictionary;
    RleDecoder indexes;
    DeltaDecoder numbers; /* integers, or the lengths of strings */
    DeltaDecoder prefixes;
    GString *previous;
} PageValues;

/* Borrows `bytes` and `dictionary`, which is NULL if the chunk has none. */
bool page_values_open(PageValues *values, PhysicalType type, int64_t encoding, Cursor bytes,
                      const Dictionary *dictionary, GError **error);
void page_values_clear(PageValues *values);

/* The next value, which lasts until the next call. An INT96 is its 12 bytes. False on damage. */
bool page_values_next(PageValues *values, Datum *value);

/* Sets ERR_UNSUPPORTED, with the encoding's name, and gives false. */
bool fail_encoding(int64_t encoding, GError **error);
