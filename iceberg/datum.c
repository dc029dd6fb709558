#include "iceberg/datum.h"

#include <math.h>

#include "iceberg/wire.h"

#define UUID_BYTES 16

/* The fewest bytes that hold `digits` decimal digits and a sign. A digit takes 3.322 bits. */
static int decimal_bytes(int digits)
{
    return (digits * 3322 / 1000 + 1) / 8 + 1;
}

size_t datum_type_size(const Type *type)
{
    if (type->id == TYPE_DECIMAL)
        return decimal_bytes(type->precision);
    return type->id == TYPE_UUID ? UUID_BYTES : type->length;
}

bool datum_type_parse(const char *name, Type *type, GError **error)
{
    if (!name)
        return fail(error, ERR_UNSUPPORTED, "A nested type has no single value");
    if (!type_parse(name, type, error))
        return error_wrap(error, ERR_UNSUPPORTED, "Unsupported type");
    return type->id <= TYPE_TIMESTAMPTZ_NS ||
           fail(error, ERR_UNSUPPORTED, "Values of type %s are not supported", name);
}

/* GLib takes NUL for the end of a string, but it is a character like any other. */
static bool is_utf8(const char *data, size_t size)
{
    const char *stop = NULL;

    while (size > 0 && !g_utf8_validate_len(data, size, &stop)) {
        if (*stop != '\0')
            return false;
        size -= (size_t)(stop + 1 - data);
        data = stop + 1;
    }
    return true;
}

bool datum_fits(const Type *type, const Datum *value)
{
    switch (type->id) {
    case TYPE_BOOLEAN:
        return value->integer == 0 || value->integer == 1;
    case TYPE_INT:
    case TYPE_DATE:
        return value->integer >= INT32_MIN && value->integer <= INT32_MAX;
    case TYPE_STRING:
        return is_utf8(value->data, value->size);
    case TYPE_UUID:
    case TYPE_FIXED:
        return value->size == datum_type_size(type);
    case TYPE_DECIMAL:
        return value->size >= 1 && value->size <= datum_type_size(type);
    default:
        return true;
    }
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The same decimal without the leading bytes that only repeat its sign. */
static Datum shortest_decimal(const Datum *value)
{
    Datum rest = *value;

    while (rest.size > 1 && (int8_t)rest.data[0] == ((int8_t)rest.data[1] < 0 ? -1 : 0)) {
        rest.data++;
        rest.size--;
    }
    return rest;
}

static int compare_bytes(const Datum *a, const Datum *b)
{
    size_t common = MIN(a->size, b->size);
    int order = common ? memcmp(a->data, b->data, common) : 0;

    return order ? order : ORDER(a->size, b->size);
}

static int compare_decimals(Datum a, Datum b)
{
    bool negative = (int8_t)a.data[0] < 0;

    if (negative != ((int8_t)b.data[0] < 0))
        return negative ? -1 : 1;
    if (a.size != b.size)
        return negative ? ORDER(b.size, a.size) : ORDER(a.size, b.size);
    return compare_bytes(&a, &b);
}

int datum_compare(const Type *type, const Datum *a, const Datum *b)
{
    switch (type->id) {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        /* Equal values may still be -0.0 and 0.0. */
        return a->real == b->real ? ORDER(!signbit(a->real), !signbit(b->real))
                                  : ORDER(a->real, b->real);
    case TYPE_STRING:
    case TYPE_BINARY:
    case TYPE_UUID:
    case TYPE_FIXED:
        return compare_bytes(a, b);
    case TYPE_DECIMAL:
        return compare_decimals(shortest_decimal(a), shortest_decimal(b));
    default:
        return ORDER(a->integer, b->integer);
    }
}

void datum_serialize(GString *out, const Type *type, const Datum *value)
{
    switch (type->id) {
    case TYPE_BOOLEAN:
        put_little_endian(out, (uint64_t)value->integer, 1);
        break;
    case TYPE_INT:
    case TYPE_DATE:
        put_little_endian(out, (uint64_t)value->integer, 4);
        break;
    case TYPE_FLOAT:
        put_little_endian(out, (FloatBits){ .value = (float)value->real }.bits, 4);
        break;
    case TYPE_DOUBLE:
        put_little_endian(out, (DoubleBits){ .value = value->real }.bits, 8);
        break;
    case TYPE_STRING:
    case TYPE_BINARY:
    case TYPE_UUID:
    case TYPE_FIXED:
        g_string_append_len(out, value->data, (gssize)value->size);
        break;
    case TYPE_DECIMAL: {
        Datum shortest = shortest_decimal(value);
        g_string_append_len(out, shortest.data, (gssize)shortest.size);
        break;
    }
    default:
        put_little_endian(out, (uint64_t)value->integer, 8);
    }
}

static void replace_copy(Datum *copy, const Datum *value)
{
    g_free((char *)copy->data);
    *copy = *value;
    copy->data = g_memdup2(value->data, value->size);
}

void datum_range_add(DatumRange *range, const Type *type, const Datum *value)
{
    if (!range->lower.present || datum_compare(type, value, &range->lower) < 0)
        replace_copy(&range->lower, value);
    if (!range->upper.present || datum_compare(type, value, &range->upper) > 0)
        replace_copy(&range->upper, value);
}

void datum_range_clear(DatumRange *range)
{
    g_free((char *)range->lower.data);
    g_free((char *)range->upper.data);
    *range = (DatumRange){ 0 };
}

GBytes *datum_bound(const Type *type, const Datum *value)
{
    if (!value->present)
        return NULL;

    GString *out = g_string_new(NULL);
    datum_serialize(out, type, value);
    return g_string_free_to_bytes(out);
}
