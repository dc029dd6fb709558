#include "iceberg/parquet/page_values.h"

#define INT96_BYTES 12

static Datum take_datum(Cursor *bytes, uint64_t size)
{
    Cursor taken = cursor_take(bytes, size);

    return datum_bytes(taken.at, taken.left);
}

static Datum read_plain(Cursor *bytes, PhysicalType type)
{
    switch (type) {
    case PHYSICAL_INT32:
        return datum_integer((int32_t)cursor_little_endian(bytes, 4));
    case PHYSICAL_INT64:
        return datum_integer((int64_t)cursor_little_endian(bytes, 8));
    case PHYSICAL_INT96:
        return take_datum(bytes, INT96_BYTES);
    default:
        return take_datum(bytes, cursor_little_endian(bytes, 4));
    }
}

Dictionary *dictionary_new(PhysicalType type, GBytes *page, int64_t count, GError **error)
{
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint32_t));
    Cursor bytes = cursor_over_bytes(page);

    for (int64_t i = 0; i < count; i++) {
        uint32_t offset = (uint32_t)(g_bytes_get_size(page) - bytes.left);

        read_plain(&bytes, type);
        if (bytes.failed)
            return fail_null(error, ERR_CORRUPT, "Dictionary has fewer than its %" PRId64 " values",
                             count);
        g_array_append_val(offsets, offset);
    }
    Dictionary *dictionary = g_new(Dictionary, 1);
    *dictionary = (Dictionary){ g_bytes_ref(page), g_steal_pointer(&offsets) };
    return dictionary;
}

void dictionary_free(Dictionary *dictionary)
{
    g_bytes_unref(dictionary->page);
    g_array_unref(dictionary->offsets);
    g_free(dictionary);
}

bool fail_encoding(int64_t encoding, GError **error)
{
    static const char *const names[] = {
        "PLAIN",          "GROUP_VAR_INT",       "PLAIN_DICTIONARY",        "RLE",
        "BIT_PACKED",     "DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY",
        "RLE_DICTIONARY", "BYTE_STREAM_SPLIT",
    };

    if ((uint64_t)encoding < G_N_ELEMENTS(names))
        return fail(error, ERR_UNSUPPORTED, "Encoding %s is not supported", names[encoding]);
    return fail(error, ERR_UNSUPPORTED, "Encoding number %" PRId64 " is not supported", encoding);
}

static void open_lengths(PageValues *values, Cursor bytes)
{
    values->numbers = delta_open(bytes);
    values->bytes = delta_rest(values->numbers);
}

/* Damage shows when a value is read, since a page of nulls may have no bytes at all. */
bool page_values_open(PageValues *values, PhysicalType type, int64_t encoding, Cursor bytes,
                      const Dictionary *dictionary, GError **error)
{
    page_values_clear(values);
    *values = (PageValues){ type, encoding, bytes, dictionary };

    if (encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY) {
        unsigned width = (unsigned)cursor_little_endian(&bytes, 1);
        values->indexes = rle_open(bytes, width);
    } else if (encoding == ENCODING_DELTA_BINARY_PACKED &&
               (type == PHYSICAL_INT32 || type == PHYSICAL_INT64)) {
        values->numbers = delta_open(bytes);
    } else if (encoding == ENCODING_DELTA_LENGTH_BYTE_ARRAY && type == PHYSICAL_BYTE_ARRAY) {
        open_lengths(values, bytes);
    } else if (encoding == ENCODING_DELTA_BYTE_ARRAY && type == PHYSICAL_BYTE_ARRAY) {
        values->prefixes = delta_open(bytes);
        values->previous = g_string_new(NULL);
        open_lengths(values, delta_rest(values->prefixes));
    } else if (encoding != ENCODING_PLAIN) {
        return fail_encoding(encoding, error);
    }
    return true;
}

void page_values_clear(PageValues *values)
{
    if (values->previous)
        g_string_free(g_steal_pointer(&values->previous), true);
}

static bool next_from_dictionary(PageValues *values, Datum *value)
{
    const Dictionary *dictionary = values->dictionary;
    uint64_t index = rle_next(&values->indexes);
    if (values->indexes.input.failed || !dictionary || index >= dictionary->offsets->len)
        return false;

    Cursor bytes = cursor_over_bytes(dictionary->page);
    cursor_take(&bytes, g_array_index(dictionary->offsets, uint32_t, index));
    *value = read_plain(&bytes, values->type);
    return true;
}

static bool next_by_length(PageValues *values, Datum *value)
{
    *value = take_datum(&values->bytes, (uint32_t)delta_next(&values->numbers));
    return !values->numbers.input.failed && !values->bytes.failed;
}

static bool next_by_prefix(PageValues *values, Datum *value)
{
    uint32_t shared = (uint32_t)delta_next(&values->prefixes);
    Datum suffix;

    if (values->prefixes.input.failed || shared > values->previous->len ||
        !next_by_length(values, &suffix))
        return false;
    g_string_truncate(values->previous, shared);
    g_string_append_len(values->previous, suffix.data, (gssize)suffix.size);
    *value = datum_bytes(values->previous->str, values->previous->len);
    return true;
}

bool page_values_next(PageValues *values, Datum *value)
{
    switch (values->encoding) {
    case ENCODING_PLAIN:
        *value = read_plain(&values->bytes, values->type);
        return !values->bytes.failed;
    case ENCODING_DELTA_BINARY_PACKED: {
        int64_t number = delta_next(&values->numbers);
        *value = datum_integer(values->type == PHYSICAL_INT32 ? (int32_t)number : number);
        return !values->numbers.input.failed;
    }
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        return next_by_length(values, value);
    case ENCODING_DELTA_BYTE_ARRAY:
        return next_by_prefix(values, value);
    default:
        return next_from_dictionary(values, value);
    }
}
