/* Column defaults, in the format's "JSON single-value serialization". */
#include "iceberg/metadata/type.h"

#include <float.h>

#define DIGITS "0123456789"

#define DATE "\\d{4}-\\d\\d-\\d\\d"
#define TIME(fraction_digits) "([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1," #fraction_digits "})?"
#define UTC "\\+00:00"

/* Nanoseconds since 1970 fit in 64 bits between these. */
#define FIRST_NANOSECOND "1677-09-21T00:12:44"
#define LAST_NANOSECOND "2262-04-11T23:47:16.854775807+00:00"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_ANCHORED | G_REGEX_RAW, 0);
}

/* Whether `text` matches a pattern that starts with DATE, and names a day that exists. */
static bool is_dated(const char *pattern, const char *text)
{
    return matches(pattern, text) &&
           g_date_valid_dmy(g_ascii_strtoull(text + 8, NULL, 10),
                            g_ascii_strtoull(text + 5, NULL, 10), g_ascii_strtoull(text, NULL, 10));
}

static bool fits_nanoseconds(const char *text)
{
    return strcmp(text, FIRST_NANOSECOND) >= 0 && strcmp(text, LAST_NANOSECOND) <= 0;
}

static bool is_hex(const char *text)
{
    return strspn(text, DIGITS "abcdefABCDEF") == strlen(text) && strlen(text) % 2 == 0;
}

static bool is_decimal(const Type *type, const char *text)
{
    if (!matches("-?[0-9]++(\\.[0-9]++)?\\z", text))
        return false;

    const char *point = strchr(text, '.');
    const char *significant = text + strspn(text, "-0.");
    size_t scale = point ? strlen(point + 1) : 0;
    size_t precision = strlen(significant) - (point && point > significant);
    return scale == (size_t)type->scale && precision <= (size_t)type->precision;
}

static bool accepts_text(const Type *type, const char *text)
{
    switch (type->id) {
    case TYPE_STRING:
        return true;
    case TYPE_DECIMAL:
        return is_decimal(type, text);
    case TYPE_UUID:
        return g_uuid_string_is_valid(text);
    case TYPE_BINARY:
        return is_hex(text);
    case TYPE_FIXED:
        return is_hex(text) && strlen(text) / 2 == (size_t)type->length;
    case TYPE_TIME:
        return matches(TIME(6) "\\z", text);
    case TYPE_DATE:
        return is_dated(DATE "\\z", text);
    case TYPE_TIMESTAMP:
        return is_dated(DATE "T" TIME(6) "\\z", text);
    case TYPE_TIMESTAMPTZ:
        return is_dated(DATE "T" TIME(6) UTC "\\z", text);
    case TYPE_TIMESTAMP_NS:
        return is_dated(DATE "T" TIME(9) "\\z", text) && fits_nanoseconds(text);
    case TYPE_TIMESTAMPTZ_NS:
        return is_dated(DATE "T" TIME(9) UTC "\\z", text) && fits_nanoseconds(text);
    default:
        /* Java loads no default for a nested, spatial, variant or unknown column. */
        return false;
    }
}

bool type_accepts_default(const Type *type, const json_t *value)
{
    switch (type->id) {
    case TYPE_BOOLEAN:
        return json_is_boolean(value);
    case TYPE_INT:
        return json_is_integer(value) && json_integer_value(value) >= INT32_MIN &&
               json_integer_value(value) <= INT32_MAX;
    case TYPE_LONG:
        return json_is_integer(value);
    case TYPE_FLOAT:
        /* Rounded first: the shortest text for FLT_MAX is a little above it. */
        return json_is_real(value) && (float)ABS(json_real_value(value)) <= FLT_MAX;
    case TYPE_DOUBLE:
        return json_is_real(value);
    default:
        return json_is_string(value) && accepts_text(type, json_string_value(value));
    }
}
