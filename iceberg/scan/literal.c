#include "iceberg/scan/literal.h"

#include <float.h>
#include <math.h>
#include <time.h>

#include "base/text.h"
#include "iceberg/scan/value_text.h"

#define DIGITS "0123456789"
#define NANOS_PER_SECOND 1000000000

static bool skip(const char **at, const char *any_of)
{
    bool found = **at && strchr(any_of, **at);

    *at += found;
    return found;
}

static size_t take_digits(const char **at, GString *digits)
{
    size_t count = strspn(*at, DIGITS);

    g_string_append_len(digits, *at, (gssize)count);
    *at += count;
    return count;
}

/* The number that `text` writes, times ten to the power of `scale`. */
static LiteralFit parse_scaled(const char *text, int64_t scale, Wide *out)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    bool negative = *text == '-';
    int64_t exponent = 0;

    skip(&text, "+-");
    take_digits(&text, digits);
    if (skip(&text, "."))
        scale -= (int64_t)take_digits(&text, digits);
    if (digits->len == 0 ||
        (skip(&text, "eE")
             ? !g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &exponent, NULL)
             : *text != '\0'))
        return LITERAL_INVALID;

    g_string_erase(digits, 0, (gssize)strspn(digits->str, "0"));
    int64_t whole = digits->len ? (int64_t)digits->len + scale + exponent : 0;
    if (whole > DECIMAL_MAX_DIGITS)
        return negative ? LITERAL_BELOW : LITERAL_ABOVE;
    if (whole < (int64_t)digits->len && strpbrk(digits->str + MAX(whole, 0), "123456789"))
        return LITERAL_BETWEEN;

    *out = 0;
    for (size_t i = 0; i < (size_t)whole; i++)
        *out = *out * 10 + (i < digits->len ? digits->str[i] - '0' : 0);
    *out = negative ? -*out : *out;
    return LITERAL_EXACT;
}

static LiteralFit fit_integer(const Type *type, Wide number, Datum *value)
{
    Wide highest = type->id == TYPE_INT || type->id == TYPE_DATE ? INT32_MAX : INT64_MAX;

    if (number > highest || number < -highest - 1)
        return number < 0 ? LITERAL_BELOW : LITERAL_ABOVE;
    *value = datum_integer((int64_t)number);
    return LITERAL_EXACT;
}

static LiteralFit read_exact_number(const Type *type, const char *text, Datum *value)
{
    Wide number = 0;
    LiteralFit fit = parse_scaled(text, type->id == TYPE_DECIMAL ? type->scale : 0, &number);

    if (fit != LITERAL_EXACT)
        return fit;
    if (type->id != TYPE_DECIMAL)
        return fit_integer(type, number, value);
    *value = decimal_from_unscaled(number, g_new(DecimalSpace, 1));
    return LITERAL_EXACT;
}

static LiteralFit read_real(const Type *type, const char *text, Datum *value)
{
    char *end = NULL;
    double real = g_ascii_strtod(text, &end);

    if (end == text || *end || isnan(real))
        return LITERAL_INVALID;
    if (type->id == TYPE_FLOAT && isfinite(real) && fabs(real) > FLT_MAX)
        return LITERAL_BETWEEN; /* the largest float, and infinity */
    *value = (Datum){ true, .real = type->id == TYPE_FLOAT ? (float)real : real };
    return LITERAL_EXACT;
}

static bool take_number(const char **at, size_t digits, int highest, int *out)
{
    if (strspn(*at, DIGITS) < digits)
        return false;
    for (*out = 0; digits-- > 0; ++*at)
        *out = *out * 10 + (**at - '0');
    return *out <= highest;
}

/* Each of these three adds to `*nanos`. */
static bool take_date(const char **at, Wide *nanos)
{
    int year, month, day;
    if (!take_number(at, 4, 9999, &year) || !skip(at, "-") || !take_number(at, 2, 12, &month) ||
        !skip(at, "-") || !take_number(at, 2, 31, &day) || !g_date_valid_dmy(day, month, year))
        return false;

    struct tm utc = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
    *nanos += (Wide)timegm(&utc) * NANOS_PER_SECOND;
    return true;
}

static bool take_time(const char **at, Wide *nanos)
{
    int hour, minute, second = 0;
    if (!take_number(at, 2, 23, &hour) || !skip(at, ":") || !take_number(at, 2, 59, &minute) ||
        (skip(at, ":") && !take_number(at, 2, 59, &second)))
        return false;

    *nanos += (Wide)((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND;
    int unit = skip(at, ".") ? NANOS_PER_SECOND / 10 : 0;
    for (int digit; unit > 0 && take_number(at, 1, 9, &digit); unit /= 10)
        *nanos += (Wide)digit * unit;
    return true;
}

static bool take_zone(const char **at, Wide *nanos)
{
    int sign = **at == '-' ? -1 : 1;
    int hours, minutes = 0;
    if (!skip(at, "+-"))
        return skip(at, "Z");
    if (!take_number(at, 2, 18, &hours) || (skip(at, ":") && !take_number(at, 2, 59, &minutes)))
        return false;

    *nanos -= (Wide)sign * (hours * 60 + minutes) * 60 * NANOS_PER_SECOND;
    return true;
}

static LiteralFit read_time(const Type *type, const char *text, Datum *value)
{
    bool zoned = type->id == TYPE_TIMESTAMPTZ || type->id == TYPE_TIMESTAMPTZ_NS;
    Wide nanos = 0;
    bool valid = type->id == TYPE_TIME
                     ? take_time(&text, &nanos)
                     : take_date(&text, &nanos) && (!skip(&text, "T ") || take_time(&text, &nanos));
    if (!valid || (zoned && *text && !take_zone(&text, &nanos)) || *text)
        return LITERAL_INVALID;

    int64_t unit = type->id == TYPE_DATE ? (int64_t)SECONDS_PER_DAY * NANOS_PER_SECOND
                                         : NANOS_PER_SECOND / ticks_per_second(type->id);
    return nanos % unit ? LITERAL_BETWEEN : fit_integer(type, nanos / unit, value);
}

/* As in Java, a number counts microseconds. One too large for that must count nanoseconds. */
static LiteralFit read_ticks(const Type *type, int64_t number, Datum *value)
{
    Wide scaled = (Wide)number * (ticks_per_second(type->id) / G_USEC_PER_SEC);

    return fit_integer(type, scaled == (int64_t)scaled ? scaled : number, value);
}

static LiteralFit read_bytes(const Type *type, const char *text, Datum *value)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    if (type->id == TYPE_UUID && !g_uuid_string_is_valid(text))
        return LITERAL_INVALID;
    for (; *text; text += 2) {
        text += type->id == TYPE_UUID && *text == '-';
        if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
            return LITERAL_INVALID;
        g_string_append_c(
            bytes, (char)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1])));
    }
    if (type->id == TYPE_FIXED && bytes->len != datum_type_size(type))
        return LITERAL_INVALID;
    *value = datum_bytes(g_memdup2(bytes->str, bytes->len + 1), bytes->len);
    return LITERAL_EXACT;
}

static LiteralFit read_text(const Type *type, const char *text, Datum *value)
{
    switch (type->id) {
    case TYPE_BOOLEAN:
        *value = datum_integer(text_is_true(text));
        return value->integer || g_ascii_strcasecmp(text, "false") == 0 ? LITERAL_EXACT
                                                                        : LITERAL_INVALID;
    case TYPE_INT:
    case TYPE_LONG:
    case TYPE_DECIMAL:
        return read_exact_number(type, text, value);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return read_real(type, text, value);
    case TYPE_STRING:
        *value = datum_string(g_strdup(text));
        return LITERAL_EXACT;
    case TYPE_UUID:
    case TYPE_FIXED:
    case TYPE_BINARY:
        return read_bytes(type, text, value);
    default:
        return read_time(type, text, value);
    }
}

LiteralFit literal_read(const Type *type, const json_t *json, Datum *value)
{
    if (type_held_as(type->id) == TYPE_UNKNOWN)
        return LITERAL_INVALID;
    if (json_is_string(json))
        return read_text(type, json_string_value(json), value);
    if (json_is_boolean(json) && type->id == TYPE_BOOLEAN)
        return read_text(type, json_is_true(json) ? "true" : "false", value);
    if (json_is_integer(json) &&
        (type->id == TYPE_DATE || type->id == TYPE_TIME || type_is_timestamp(type->id)))
        return read_ticks(type, json_integer_value(json), value);
    if (!json_is_number(json) || type->id < TYPE_INT || type->id > TYPE_DECIMAL)
        return LITERAL_INVALID;

    /* By way of its shortest text, 9.99 is a decimal with two places. */
    const Datum number = { true, json_integer_value(json), json_real_value(json) };
    g_autofree char *text =
        value_text(&(Type){ json_is_real(json) ? TYPE_DOUBLE : TYPE_LONG }, &number);
    return read_text(type, text, value);
}

const char *literal_example(TypeId type)
{
    static const char *const examples[TYPE_MAP + 1] = {
        [TYPE_DATE] = "'2026-01-15'",
        [TYPE_TIME] = "'14:30:00'",
        [TYPE_TIMESTAMP] = "'2026-01-15T14:30:00'",
        [TYPE_TIMESTAMP_NS] = "'2026-01-15T14:30:00'",
        [TYPE_TIMESTAMPTZ] = "'2026-01-15T14:30:00+01:00'",
        [TYPE_TIMESTAMPTZ_NS] = "'2026-01-15T14:30:00+01:00'",
        [TYPE_BINARY] = "'00FF'",
    };

    return examples[type];
}
