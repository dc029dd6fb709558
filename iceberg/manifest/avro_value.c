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

static void skip_value(Cursor *cursor, const AvroType *type);

static const AvroType *read_branch(Cursor *cursor, const AvroType *type)
{
    if (type->kind != AVRO_UNION)
        return type;

    uint64_t branch = (uint64_t)cursor_zigzag(cursor);
    if (branch < type->count)
        return type->members[branch].type;
    cursor_fail(cursor);
    return type;
}

static void skip_elements(Cursor *cursor, const AvroType *type)
{
    for (uint64_t pending = 0; avro_next_element(cursor, &pending);) {
        size_t before = cursor->left;

        if (type->kind == AVRO_MAP)
            avro_read_bytes(cursor);
        skip_value(cursor, type->members[0].type);
        /* Iceberg has no empty elements, and a few bytes could declare any number of them. */
        if (cursor->left == before)
            cursor_fail(cursor);
    }
}

static void skip_value(Cursor *cursor, const AvroType *type)
{
    type = read_branch(cursor, type);
    switch (type->kind) {
    case AVRO_BOOLEAN:
        if (cursor_little_endian(cursor, 1) > 1)
            cursor_fail(cursor);
        break;
    case AVRO_INT:
    case AVRO_ENUM:
        if (cursor_varint(cursor) > UINT32_MAX)
            cursor_fail(cursor);
        break;
    case AVRO_LONG:
        cursor_varint(cursor);
        break;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        cursor_take(cursor, type->kind == AVRO_FLOAT ? sizeof(float) : sizeof(double));
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
        avro_read_bytes(cursor);
        break;
    case AVRO_FIXED:
        cursor_take(cursor, (uint64_t)type->size);
        break;
    case AVRO_RECORD:
        for (size_t i = 0; i < type->count && !cursor->failed; i++)
            skip_value(cursor, type->members[i].type);
        break;
    case AVRO_ARRAY:
    case AVRO_MAP:
        skip_elements(cursor, type);
        break;
    case AVRO_NULL:
    case AVRO_UNION: /* only if read_branch() failed */
        break;
    }
}

static Datum decode(Cursor bytes, AvroKind kind)
{
    switch (kind) {
    case AVRO_NULL:
        return (Datum){ 0 };
    case AVRO_BOOLEAN:
        return datum_integer((int64_t)cursor_little_endian(&bytes, 1));
    case AVRO_INT:
    case AVRO_ENUM:
    case AVRO_LONG:
        return datum_integer(cursor_zigzag(&bytes));
    case AVRO_FLOAT:
        return (Datum){
            true, .real = (FloatBits){ .bits = (uint32_t)cursor_little_endian(&bytes, 4) }.value
        };
    case AVRO_DOUBLE:
        return (Datum){ true,
                        .real = (DoubleBits){ .bits = cursor_little_endian(&bytes, 8) }.value };
    case AVRO_BYTES:
    case AVRO_STRING:
        bytes = avro_read_bytes(&bytes);
        G_GNUC_FALLTHROUGH;
    default:
        return datum_bytes(bytes.at, bytes.left);
    }
}

AvroValue avro_read(Cursor *cursor, const AvroType *type)
{
    type = read_branch(cursor, type);

    Cursor start = *cursor;
    skip_value(cursor, type);
    return (AvroValue){ type, decode(cursor_take(&start, start.left - cursor->left), type->kind) };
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
        datum_serialize(out, &(Type){ TYPE_FLOAT }, value);
        break;
    case AVRO_DOUBLE:
        datum_serialize(out, &(Type){ TYPE_DOUBLE }, value);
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
