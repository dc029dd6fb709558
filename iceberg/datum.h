/* Single values of Iceberg's primitive types, as partition tuples and Parquet rows hold them. */
#pragma once

#include "iceberg/metadata/type.h"

/* As type_parse(), but NULL, or a type whose values no Datum holds, is ERR_UNSUPPORTED. */
bool datum_type_parse(const char *name, Type *type, GError **error);

/* The bytes that a uuid, a fixed or a decimal is stored in. */
size_t datum_type_size(const Type *type);

/*
 * A value, whose type is known from elsewhere. It owns nothing. All zeros is null.
 *
 * A date counts days, and a time or a timestamp counts microseconds or nanoseconds, from 1970 or
 * from midnight. A decimal is unscaled, in two's complement, big-endian.
 */
typedef struct {
    bool present;
    int64_t integer;  /* a boolean, int, long, date, time or timestamp */
    double real;      /* a float or double */
    const char *data; /* a string, binary, uuid, fixed or decimal; not NUL-terminated */
    size_t size;
} Datum;

static inline Datum datum_integer(int64_t integer)
{
    return (Datum){ .present = true, .integer = integer };
}

static inline Datum datum_bytes(const char *data, size_t size)
{
    return (Datum){ .present = true, .data = data, .size = size };
}

/* Null for NULL. */
static inline Datum datum_string(const char *text)
{
    return text ? datum_bytes(text, strlen(text)) : (Datum){ 0 };
}

/* Whether a present value is in the range of `type`. A string must be UTF-8. */
bool datum_fits(const Type *type, const Datum *value);

/* Orders two present values that fit `type`, as Iceberg does. Neither may be NaN. */
int datum_compare(const Type *type, const Datum *a, const Datum *b);

/* Appends a present value that fits `type` in Iceberg's single-value form, the form of bounds. */
void datum_serialize(GString *out, const Type *type, const Datum *value);

/* The least and the greatest of some values, which it copies. It starts as all zeros. */
typedef struct {
    Datum lower; /* null until a value is added */
    Datum upper;
} DatumRange;

/* Widens the range to hold a value that datum_compare() takes. */
void datum_range_add(DatumRange *range, const Type *type, const Datum *value);
void datum_range_clear(DatumRange *range);

/* One end of a range in single-value form, or NULL for null. */
GBytes *datum_bound(const Type *type, const Datum *value);
