/* Reading and ordering the values that manifests hold, and the arithmetic that they need. */
#pragma once

#include "iceberg/datum.h"

#define SECONDS_PER_DAY 86400
#define DECIMAL_MAX_DIGITS 38

/* A decimal's unscaled value, or any integer with room to overflow. */
typedef __int128 Wide;

/* Where the bytes of a computed decimal live. */
typedef struct {
    char bytes[sizeof(Wide)];
} DecimalSpace;

Wide decimal_unscaled(const Datum *value); /* of at most sizeof(Wide) bytes */
Datum decimal_from_unscaled(Wide unscaled, DecimalSpace *space);

/* Rounds down, also below zero. */
int64_t floor_divide(int64_t value, int64_t divisor);

/* Of a time or a timestamp. */
int64_t ticks_per_second(TypeId type);

bool type_is_real(TypeId type);

/* Long, double or binary, for the member of a Datum that holds a `type`; unknown if none does. */
TypeId type_held_as(TypeId type);

/*
 * Reads a bound in single-value form, perhaps written before the column's type was promoted. It is
 * null if `stored` is null, is NaN or makes no sense.
 */
Datum bound_read(const Type *type, const Datum *stored);

typedef enum {
    MAY_BE_LESS = 1 << 0,
    MAY_BE_EQUAL = 1 << 1,
    MAY_BE_GREATER = 1 << 2,
} Orders;

/*
 * Every way in which some engine orders `a` against `b`, which is not null. They disagree on the
 * two zeros and on uuids, whose halves Java takes as signed. Null comes first and NaN last.
 */
Orders value_orders(const Type *type, const Datum *a, const Datum *b);

/* A total order on any two values of a column, null and NaN included, even of an unknown type. */
int value_compare(const Type *type, const Datum *a, const Datum *b);
