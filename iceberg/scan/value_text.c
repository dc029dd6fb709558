#include "iceberg/scan/value_text.h"

#include <float.h>
#include <math.h>
#include <time.h>

#include "base/digest.h"

/* The fewest digits that read back as the same number. */
static char *real_text(TypeId type, double real)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isfinite(real))
        return g_strdup(isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
    for (int digits = type == TYPE_FLOAT ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        g_autofree char *format = g_strdup_printf("%%.%dg", digits);
        double again = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, real), NULL);

        if (type == TYPE_FLOAT ? (float)again == real : again == real)
            break;
    }
    return g_strdup(text);
}

static char *decimal_text(Wide unscaled, int32_t scale)
{
    GString *text = g_string_new(NULL);
    int32_t places = scale <= DECIMAL_MAX_DIGITS ? scale : 0;

    for (Wide rest = unscaled; rest != 0 || text->len <= (size_t)places; rest /= 10)
        g_string_prepend_c(text, (char)('0' + abs((int)(rest % 10))));
    if (places > 0)
        g_string_insert_c(text, (gssize)text->len - places, '.');
    if (places != scale)
        g_string_append_printf(text, "E-%d", scale);
    if (unscaled < 0)
        g_string_prepend_c(text, '-');
    return g_string_free(text, false);
}

/* A year of more than four digits, or below zero, takes a sign in ISO 8601. */
static void append_date(GString *out, int64_t days)
{
    time_t seconds = CLAMP(days, INT32_MIN, INT32_MAX) * SECONDS_PER_DAY;
    struct tm utc;

    gmtime_r(&seconds, &utc);
    int year = utc.tm_year + 1900;
    g_string_append(out, year < 0 ? "-" : year > 9999 ? "+" : "");
    g_string_append_printf(out, "%04d-%02d-%02d", abs(year), utc.tm_mon + 1, utc.tm_mday);
}

static char *time_text(TypeId type, int64_t ticks)
{
    GString *out = g_string_new(NULL);
    int64_t rate = ticks_per_second(type);
    int64_t seconds = floor_divide(ticks, rate);
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    int of_day = (int)(seconds - days * SECONDS_PER_DAY);
    int fraction = (int)((ticks % rate + rate) % rate);

    if (type != TYPE_TIME)
        append_date(out, type == TYPE_DATE ? ticks : days);
    if (type != TYPE_DATE)
        g_string_append_printf(out, "%s%02d:%02d:%02d", out->len ? "T" : "", of_day / 3600,
                               of_day / 60 % 60, of_day % 60);
    if (type != TYPE_DATE && fraction > 0)
        g_string_append_printf(out, ".%0*d", rate == G_USEC_PER_SEC ? 6 : 9, fraction);
    if (type == TYPE_TIMESTAMPTZ || type == TYPE_TIMESTAMPTZ_NS)
        g_string_append(out, "+00:00");
    return g_string_free(out, false);
}

static char *bytes_text(TypeId type, const Datum *value)
{
    g_autofree char *hex = hex_encode(value->data, value->size);

    if (type == TYPE_UUID)
        return g_strdup_printf("%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16,
                               hex + 20);
    return g_ascii_strup(hex, -1);
}

char *value_text(const Type *type, const Datum *value)
{
    switch (type->id) {
    case TYPE_BOOLEAN:
        return g_strdup(value->integer ? "true" : "false");
    case TYPE_INT:
    case TYPE_LONG:
        return g_strdup_printf("%" PRId64, value->integer);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return real_text(type->id, value->real);
    case TYPE_DECIMAL:
        return decimal_text(decimal_unscaled(value), type->scale);
    case TYPE_STRING:
        return g_utf8_make_valid(value->size ? value->data : "", (gssize)value->size);
    case TYPE_UUID:
    case TYPE_FIXED:
    case TYPE_BINARY:
        return bytes_text(type->id, value);
    default:
        return time_text(type->id, value->integer);
    }
}

char *transformed_text(TransformId transform, const Type *type, const Datum *value)
{
    int64_t count = CLAMP(value->integer, INT32_MIN, INT32_MAX);

    if (transform == TRANSFORM_YEAR)
        return g_strdup_printf("%04" PRId64, 1970 + count);
    if (transform == TRANSFORM_MONTH)
        return g_strdup_printf("%04" PRId64 "-%02d", 1970 + floor_divide(count, 12),
                               (int)(count % 12 + 12) % 12 + 1);
    if (transform != TRANSFORM_HOUR)
        return value_text(type, value);

    g_autofree char *day = time_text(TYPE_DATE, floor_divide(count, 24));
    return g_strdup_printf("%s-%02d", day, (int)(count % 24 + 24) % 24);
}

json_t *value_json(const Type *type, const Datum *value)
{
    if (!value->present || type_held_as(type->id) == TYPE_UNKNOWN)
        return json_null();
    if (type->id == TYPE_BOOLEAN)
        return json_boolean(value->integer);
    if (type->id == TYPE_INT || type->id == TYPE_LONG)
        return json_integer(value->integer);
    if (type_is_real(type->id) && isfinite(value->real))
        return json_real(value->real);
    if (type->id == TYPE_STRING && datum_fits(type, value))
        return json_stringn(value->size ? value->data : "", value->size);

    g_autofree char *text = value_text(type, value);
    return json_string(text);
}
