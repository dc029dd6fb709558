#include "iceberg/manifest/avro_value.h"

Cursor avro_read_bytes(Cursor *cursor)
{
    return cursor_take(cursor, (uint64_t)cursor_zigzag(cursor));
}

bool avro_next_element(Cursor *cursor, uint64_t *pending)
{
    if (*pending == 0) {
        int64_t count = cursor_zigzag(cursor);

        /* A negative count is followed by the size of the elements, for readers that skip them. */
        if (count < 0)
            cursor_zigzag(cursor);
        *pending = count < 0 ? -(uint64_t)count : (uint64_t)count;
    }
    if (*pending == 0 || cursor->failed)
        return false;
    --*pending;
    return true;
}

static void check_elements(Cursor *cursor, const AvroType *type)
{
    for (uint64_t pending = 0; avro_next_element(cursor, &pending);) {
        size_t before = cursor->left;

        if (type->kind == AVRO_MAP)
            avro_read_bytes(cursor);
        avro_read(cursor, type->members[0].type);
        /* Iceberg has no empty elements, and a few bytes could declare any number of them. */
        if (cursor->left == before)
            cursor_fail(cursor);
    }
}

static Datum read_nested(Cursor *cursor, const AvroType *type)
{
    Cursor start = *cursor;

    if (type->kind == AVRO_RECORD) {
        for (size_t i = 0; i < type->count && !cursor->failed; i++)
            avro_read(cursor, type->members[i].type);
    } else {
        check_elements(cursor, type);
    }
    return datum_bytes(start.at, start.left - cursor->left);
}

static Datum within(Cursor *cursor, int64_t value, int64_t least, int64_t greatest)
{
    if (value < least || value > greatest)
        cursor_fail(cursor);
    return datum_integer(value);
}

static Datum real_datum(double real)
{
    return (Datum){ .present = true, .real = real };
}

static Datum bytes_datum(Cursor bytes)
{
    return datum_bytes(bytes.at, bytes.left);
}

static Datum read_datum(Cursor *cursor, const AvroType *type)
{
    switch (type->kind) {
    case AVRO_BOOLEAN:
        return within(cursor, (int64_t)cursor_little_endian(cursor, 1), 0, 1);
    case AVRO_INT:
    case AVRO_ENUM:
        return within(cursor, cursor_zigzag(cursor), INT32_MIN, INT32_MAX);
    case AVRO_LONG:
        return datum_integer(cursor_zigzag(cursor));
    case AVRO_FLOAT:
        return real_datum((FloatBits){ .bits = (uint32_t)cursor_little_endian(cursor, 4) }.value);
    case AVRO_DOUBLE:
        return real_datum((DoubleBits){ .bits = cursor_little_endian(cursor, 8) }.value);
    case AVRO_BYTES:
    case AVRO_STRING:
        return bytes_datum(avro_read_bytes(cursor));
    case AVRO_FIXED:
        return bytes_datum(cursor_take(cursor, (uint64_t)type->size));
    case AVRO_RECORD:
    case AVRO_ARRAY:
    case AVRO_MAP:
        return read_nested(cursor, type);
    default:
        return (Datum){ 0 };
    }
}

AvroValue avro_read(Cursor *cursor, const AvroType *type)
{
    if (type->kind == AVRO_UNION) {
        uint64_t branch = (uint64_t)cursor_zigzag(cursor);

        if (branch < type->count)
            type = type->members[branch].type;
        else
            cursor_fail(cursor);
    }
    return (AvroValue){ type, read_datum(cursor, type) };
}

void avro_put(GString *out, AvroKind kind, const Datum *value)
{
    switch (kind) {
    case AVRO_BOOLEAN:
        g_string_append_c(out, (char)value->integer);
        break;
    case AVRO_INT:
    case AVRO_LONG:
        put_zigzag(out, value->integer);
        break;
    case AVRO_FLOAT:
        datum_serialize(out, &(DatumType){ DATUM_FLOAT }, value);
        break;
    case AVRO_DOUBLE:
        datum_serialize(out, &(DatumType){ DATUM_DOUBLE }, value);
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
        put_zigzag(out, (int64_t)value->size);
        G_GNUC_FALLTHROUGH;
    default:
        g_string_append_len(out, value->data, (gssize)value->size);
    }
}

void avro_put_optional(GString *out, AvroKind kind, const Datum *value)
{
    put_zigzag(out, value->present);
    if (value->present)
        avro_put(out, kind, value);
}

GBytes *avro_array(size_t count, const GString *elements)
{
    GString *out = g_string_new(NULL);

    if (count > 0) {
        put_zigzag(out, (int64_t)count);
        g_string_append_len(out, elements->str, (gssize)elements->len);
    }
    put_zigzag(out, 0);
    return g_string_free_to_bytes(out);
}
