/* Single values of Iceberg's primitive types, as partition tuples and Parquet rows hold them. */
#pragma once

#include "base/error.h"

typedef enum {
    /* Held in Datum.integer. Times count from the epoch, or from midnight. */
    DATUM_BOOLEAN,
    DATUM_INT,
    DATUM_LONG,
    DATUM_DATE,           /* days */
    DATUM_TIME,           /* microseconds */
    DATUM_TIMESTAMP,      /* microseconds */
    DATUM_TIMESTAMPTZ,    /* microseconds */
    DATUM_TIMESTAMP_NS,   /* nanoseconds */
    DATUM_TIMESTAMPTZ_NS, /* nanoseconds */

    /* Held in Datum.real. */
    DATUM_FLOAT,
    DATUM_DOUBLE,

    /* Held in Datum.data and Datum.size. */
    DATUM_STRING,
    DATUM_BINARY,
    DATUM_UUID,
    DATUM_FIXED,
    DATUM_DECIMAL, /* unscaled, two's complement, big-endian */
} DatumKind;

typedef struct {
    DatumKind kind;
    int size; /* bytes of a uuid, a fixed or a decimal */
    int precision;
    int scale;
} DatumType;

/* Reads a type's name, such as "decimal(9, 2)". Any other type, or NULL, is ERR_UNSUPPORTED. */
bool datum_type_parse(const char *name, DatumType *type, GError **error);

/* A value, whose type is known from elsewhere. It owns nothing. All zeros is null. */
typedef struct {
    bool present;
    int64_t integer;
    double real;
    const char *data; /* not NUL-terminated */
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
bool datum_fits(const DatumType *type, const Datum *value);

/* Orders two present values that fit `type`, as Iceberg does. Neither may be NaN. */
int datum_compare(const DatumType *type, const Datum *a, const Datum *b);

/* Appends a present value that fits `type` in Iceberg's single-value form, the form of bounds. */
void datum_serialize(GString *out, const DatumType *type, const Datum *value);

/* The least and the greatest of some values, which it copies. It starts as all zeros. */
typedef struct {
    Datum lower; /* null until a value is added */
    Datum upper;
} DatumRange;

/* Widens the range to hold a value that datum_compare() takes. */
void datum_range_add(DatumRange *range, const DatumType *type, const Datum *value);
void datum_range_clear(DatumRange *range);

/* One end of a range in single-value form, or NULL for null. */
GBytes *datum_bound(const DatumType *type, const Datum *value);
