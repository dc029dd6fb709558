#include "iceberg/datum.h"

#include <math.h>

#include "iceberg/metadata/type.h"
#include "iceberg/wire.h"

#define UUID_BYTES 16

static const TypeId type_ids[] = {
    [DATUM_BOOLEAN] = TYPE_BOOLEAN,
    [DATUM_INT] = TYPE_INT,
    [DATUM_LONG] = TYPE_LONG,
    [DATUM_DATE] = TYPE_DATE,
    [DATUM_TIME] = TYPE_TIME,
    [DATUM_TIMESTAMP] = TYPE_TIMESTAMP,
    [DATUM_TIMESTAMPTZ] = TYPE_TIMESTAMPTZ,
    [DATUM_TIMESTAMP_NS] = TYPE_TIMESTAMP_NS,
    [DATUM_TIMESTAMPTZ_NS] = TYPE_TIMESTAMPTZ_NS,
    [DATUM_FLOAT] = TYPE_FLOAT,
    [DATUM_DOUBLE] = TYPE_DOUBLE,
    [DATUM_STRING] = TYPE_STRING,
    [DATUM_BINARY] = TYPE_BINARY,
    [DATUM_UUID] = TYPE_UUID,
    [DATUM_FIXED] = TYPE_FIXED,
    [DATUM_DECIMAL] = TYPE_DECIMAL,
};

/* The fewest bytes that hold `digits` decimal digits and a sign. A digit takes 3.322 bits. */
static int decimal_bytes(int digits)
{
    return (digits * 3322 / 1000 + 1) / 8 + 1;
}

static int stored_size(const Type *type)
{
    if (type->id == TYPE_DECIMAL)
        return decimal_bytes(type->precision);
    return type->id == TYPE_UUID ? UUID_BYTES : type->length;
}

bool datum_type_parse(const char *name, DatumType *type, GError **error)
{
    Type parsed = { 0 };

    if (!name)
        return fail(error, ERR_UNSUPPORTED, "A nested type has no single value");
    if (!type_parse(name, &parsed, error))
        return error_wrap(error, ERR_UNSUPPORTED, "Unsupported type");

    for (size_t kind = 0; kind < G_N_ELEMENTS(type_ids); kind++) {
        if (type_ids[kind] == parsed.id) {
            *type = (DatumType){ kind, stored_size(&parsed), parsed.precision, parsed.scale };
            return true;
        }
    }
    return fail(error, ERR_UNSUPPORTED, "Values of type %s are not supported", name);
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

bool datum_fits(const DatumType *type, const Datum *value)
{
    switch (type->kind) {
    case DATUM_BOOLEAN:
        return value->integer == 0 || value->integer == 1;
    case DATUM_INT:
    case DATUM_DATE:
        return value->integer >= INT32_MIN && value->integer <= INT32_MAX;
    case DATUM_STRING:
        return is_utf8(value->data, value->size);
    case DATUM_UUID:
    case DATUM_FIXED:
        return value->size == (size_t)type->size;
    case DATUM_DECIMAL:
        return value->size >= 1 && value->size <= (size_t)type->size;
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

int datum_compare(const DatumType *type, const Datum *a, const Datum *b)
{
    switch (type->kind) {
    case DATUM_FLOAT:
    case DATUM_DOUBLE:
        /* Equal values may still be -0.0 and 0.0. */
        return a->real == b->real ? ORDER(!signbit(a->real), !signbit(b->real))
                                  : ORDER(a->real, b->real);
    case DATUM_STRING:
    case DATUM_BINARY:
    case DATUM_UUID:
    case DATUM_FIXED:
        return compare_bytes(a, b);
    case DATUM_DECIMAL:
        return compare_decimals(shortest_decimal(a), shortest_decimal(b));
    default:
        return ORDER(a->integer, b->integer);
    }
}

void datum_serialize(GString *out, const DatumType *type, const Datum *value)
{
    switch (type->kind) {
    case DATUM_BOOLEAN:
        put_little_endian(out, (uint64_t)value->integer, 1);
        break;
    case DATUM_INT:
    case DATUM_DATE:
        put_little_endian(out, (uint64_t)value->integer, 4);
        break;
    case DATUM_FLOAT:
        put_little_endian(out, (FloatBits){ .value = (float)value->real }.bits, 4);
        break;
    case DATUM_DOUBLE:
        put_little_endian(out, (DoubleBits){ .value = value->real }.bits, 8);
        break;
    case DATUM_STRING:
    case DATUM_BINARY:
    case DATUM_UUID:
    case DATUM_FIXED:
        g_string_append_len(out, value->data, (gssize)value->size);
        break;
    case DATUM_DECIMAL: {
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

void datum_range_add(DatumRange *range, const DatumType *type, const Datum *value)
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

GBytes *datum_bound(const DatumType *type, const Datum *value)
{
    if (!value->present)
        return NULL;

    GString *out = g_string_new(NULL);
    datum_serialize(out, type, value);
    return g_string_free_to_bytes(out);
}
