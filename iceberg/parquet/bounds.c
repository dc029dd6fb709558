#include "iceberg/parquet/bounds.h"

#define LAST_CHARACTER 0x10ffff
#define FIRST_SURROGATE 0xd800
#define AFTER_SURROGATES 0xe000

static Datum cut(const Datum *value, TypeId type, size_t characters)
{
    if (type != TYPE_STRING || !value->present)
        return *value;

    size_t size = 0;
    for (; characters > 0 && size < value->size; characters--)
        size = (size_t)(g_utf8_next_char(value->data + size) - value->data);
    return datum_bytes(value->data, size);
}

GBytes *bound_below(const DatumRange *range, TypeId type, size_t characters)
{
    Datum prefix = cut(&range->lower, type, characters);

    return datum_bound(&(Type){ type }, &prefix);
}

GBytes *bound_above(const DatumRange *range, TypeId type, size_t characters)
{
    Datum prefix = cut(&range->upper, type, characters);
    if (prefix.size == range->upper.size)
        return datum_bound(&(Type){ type }, &prefix);

    /* A prefix is less than the value, so raise the last character that can be raised. */
    for (const char *last = prefix.data + prefix.size; last > prefix.data;) {
        last = g_utf8_prev_char(last);
        gunichar raised = g_utf8_get_char(last) + 1;

        if (raised <= LAST_CHARACTER) {
            GString *bound = g_string_new_len(prefix.data, last - prefix.data);
            g_string_append_unichar(bound, raised == FIRST_SURROGATE ? AFTER_SURROGATES : raised);
            return g_string_free_to_bytes(bound);
        }
    }
    return NULL;
}
