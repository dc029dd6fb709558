/* Avro's binary encoding. Reading allocates nothing, and takes time in proportion to the bytes. */
#pragma once

#include "iceberg/datum.h"
#include "iceberg/manifest/avro_schema.h"
#include "iceberg/wire.h"

typedef struct {
    const AvroType *type; /* for a union, the branch that was taken */
    Datum datum;          /* for a record, an array or a map, its bytes, still encoded */
} AvroValue;

/* Reads and checks one whole value. Damage fails the cursor. */
AvroValue avro_read(Cursor *cursor, const AvroType *type);

/* Reads a length and that many bytes. */
Cursor avro_read_bytes(Cursor *cursor);

/*
 * Steps through the elements of an array or a map: true if one is next at the cursor, and the
 * caller then reads it. `*pending` starts as zero.
 */
bool avro_next_element(Cursor *cursor, uint64_t *pending);

/* Appends a present value. A fixed, a record or an array is copied as it is. */
void avro_put(GString *out, AvroKind kind, const Datum *value);

/* Appends a value of the union of null and `kind`. */
void avro_put_optional(GString *out, AvroKind kind, const Datum *value);

/* A new array of the `count` encoded elements in `elements`. */
GBytes *avro_array(size_t count, const GString *elements);
