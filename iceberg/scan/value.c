#include "iceberg/scan/value.h"

#include <math.h>

#include "iceberg/wire.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

Wide decimal_unscaled(const Datum *value)
{
    unsigned __int128 bits = value->size > 0 && (int8_t)value->data[0] < 0 ? -1 : 0;

    for (size_t i = 0; i < value->size; i++)
        bits = bits << 8 | (uint8_t)value->data[i];
    return (Wide)bits;
}

Datum decimal_from_unscaled(Wide unscaled, DecimalSpace *space)
{
    for (size_t i = sizeof space->bytes; i-- > 0; unscaled >>= 8)
        space->bytes[i] = (char)unscaled;
    return datum_bytes(space->bytes, sizeof space->bytes);
}

int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

int64_t ticks_per_second(TypeId type)
{
    return type == TYPE_TIMESTAMP_NS || type == TYPE_TIMESTAMPTZ_NS ? 1000000000 : G_USEC_PER_SEC;
}

bool type_is_real(TypeId type)
{
    return type == TYPE_FLOAT || type == TYPE_DOUBLE;
}

TypeId type_held_as(TypeId type)
{
    if (type > TYPE_TIMESTAMPTZ_NS)
        return TYPE_UNKNOWN;
    if (type == TYPE_DECIMAL || (type >= TYPE_STRING && type <= TYPE_BINARY))
        return TYPE_BINARY;
    return type_is_real(type) ? TYPE_DOUBLE : TYPE_LONG;
}

static Datum read_real(uint64_t bits, size_t size)
{
    double real = size == sizeof(float) ? (FloatBits){ .bits = (uint32_t)bits }.value
                                        : (DoubleBits){ .bits = bits }.value;

    return isnan(real) ? (Datum){ 0 } : (Datum){ true, .real = real };
}

/* Four bytes in a timestamp column are from when it was a date. */
static Datum read_narrow_integer(TypeId type, int32_t number)
{
    int64_t factor = type_is_timestamp(type) ? SECONDS_PER_DAY * ticks_per_second(type) : 1;
    int64_t widened;

    return __builtin_mul_overflow(number, factor, &widened) ? (Datum){ 0 } : datum_integer(widened);
}

Datum bound_read(const Type *type, const Datum *stored)
{
    size_t size = stored->size;
    TypeId held_as = type_held_as(type->id);

    if (!stored->present || held_as == TYPE_UNKNOWN)
        return (Datum){ 0 };
    if (type->id == TYPE_DECIMAL)
        return size >= 1 && size <= sizeof(Wide) ? *stored : (Datum){ 0 };
    /* A truncated string may end inside a character, and still orders rightly as bytes. */
    if (held_as == TYPE_BINARY)
        return type->id != TYPE_UUID || datum_fits(type, stored) ? *stored : (Datum){ 0 };
    if (type->id == TYPE_BOOLEAN)
        return size == 1 ? datum_integer(stored->data[0] != 0) : (Datum){ 0 };
    if (size != sizeof(int32_t) && size != sizeof(int64_t))
        return (Datum){ 0 };

    Cursor cursor = cursor_over(stored->data, size);
    uint64_t bits = cursor_little_endian(&cursor, size);
    if (held_as == TYPE_DOUBLE)
        return read_real(bits, size);
    return size == sizeof(int32_t) ? read_narrow_integer(type->id, (int32_t)bits)
                                   : datum_integer((int64_t)bits);
}

int value_compare(const Type *type, const Datum *a, const Datum *b)
{
    if (!a->present || !b->present)
        return ORDER(a->present, b->present);
    if (isnan(a->real) || isnan(b->real))
        return ORDER(!!isnan(a->real), !!isnan(b->real));
    if (type->id != TYPE_UNKNOWN)
        return datum_compare(type, a, b);
    return datum_compare(&(Type){ TYPE_LONG }, a, b)
               ?: datum_compare(&(Type){ TYPE_DOUBLE }, a, b)
                      ?: datum_compare(&(Type){ TYPE_BINARY }, a, b);
}

static Orders as_orders(int order)
{
    return order < 0 ? MAY_BE_LESS : order > 0 ? MAY_BE_GREATER : MAY_BE_EQUAL;
}

static int compare_signed_halves(const Datum *a, const Datum *b)
{
    int64_t first[2];
    int64_t second[2];

    memcpy(first, a->data, sizeof first);
    memcpy(second, b->data, sizeof second);
    size_t half = first[0] == second[0];
    return ORDER(GINT64_FROM_BE(first[half]), GINT64_FROM_BE(second[half]));
}

Orders value_orders(const Type *type, const Datum *a, const Datum *b)
{
    Orders orders = as_orders(value_compare(type, a, b));

    if (a->present && type->id == TYPE_UUID)
        orders |= as_orders(compare_signed_halves(a, b));
    if (a->present && type_is_real(type->id) && a->real == b->real)
        orders |= MAY_BE_EQUAL;
    return orders;
}
