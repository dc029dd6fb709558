#include "iceberg/parquet/file_schema.h"

#define NANOSECOND INT64_C(1)
#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define DAY (MILLISECOND * 1000 * 86400)

#define JULIAN_DAY_OF_EPOCH 2440588

/* Moves past all that lies below `element`, which was just read, and counts the leaves. */
static bool skip_subtree(ThriftList *elements, ThriftStruct element, uint64_t *leaves)
{
    for (uint64_t pending = 0;; pending--) {
        uint64_t children = (uint64_t)thrift_integer(&element, ELEMENT_CHILDREN, 0);

        if (children > elements->left)
            return false;
        if (children == 0 && thrift_has(&element, ELEMENT_TYPE))
            ++*leaves;
        pending += children;
        if (pending == 0)
            return true;
        if (!thrift_next(elements, &element))
            return false;
    }
}

bool file_schema_read(const ThriftStruct *footer, FileSchema *schema, GError **error)
{
    ThriftList elements = thrift_list(footer, FOOTER_SCHEMA);
    ThriftStruct element;

    if (!thrift_next(&elements, &element))
        return fail(error, ERR_CORRUPT, "Parquet file has no schema");
    *schema = (FileSchema){ elements };

    int64_t declared = thrift_integer(&element, ELEMENT_CHILDREN, 0);
    int64_t columns = 0;
    for (; thrift_next(&elements, &element); columns++) {
        schema->has_ids |= thrift_integer(&element, ELEMENT_FIELD_ID, -1) >= 0;
        if (!skip_subtree(&elements, element, &schema->leaves))
            return fail(error, ERR_CORRUPT, "Parquet schema has a group that is cut off");
    }
    return columns == declared ||
           fail(error, ERR_CORRUPT, "Parquet schema has %" PRId64 " columns, but declares %" PRId64,
                columns, declared);
}

static bool is_named(const ThriftStruct *element, const char *const *names)
{
    Cursor name = thrift_binary(element, ELEMENT_NAME);

    for (; names && *names; names++)
        if (strlen(*names) == name.left && memcmp(*names, name.at, name.left) == 0)
            return true;
    return false;
}

bool file_schema_find(const FileSchema *schema, const ParquetField *field, ThriftStruct *element,
                      uint64_t *leaf)
{
    ThriftList elements = schema->elements;

    for (*leaf = 0; thrift_next(&elements, element); skip_subtree(&elements, *element, leaf))
        if (schema->has_ids ? thrift_integer(element, ELEMENT_FIELD_ID, -1) == field->field_id
                            : is_named(element, field->names))
            return true;
    return false;
}

/* Zero if the column is not a time. */
static int64_t stored_unit(const ThriftStruct *element, int64_t type)
{
    ThriftStruct logical = thrift_struct(element, ELEMENT_LOGICAL_TYPE);
    ThriftStruct timestamp = thrift_struct(&logical, LOGICAL_TIMESTAMP);
    ThriftStruct unit = thrift_struct(&timestamp, TIMESTAMP_UNIT);
    int64_t converted = thrift_integer(element, ELEMENT_CONVERTED_TYPE, -1);

    if (type == PHYSICAL_INT32)
        return thrift_has(&logical, LOGICAL_DATE) || converted == CONVERTED_DATE ? DAY : 0;
    if (type == PHYSICAL_INT96 || (type == PHYSICAL_INT64 && thrift_has(&unit, UNIT_NANOS)))
        return NANOSECOND;
    if (type != PHYSICAL_INT64)
        return 0;
    if (thrift_has(&unit, UNIT_MICROS) || converted == CONVERTED_TIMESTAMP_MICROS)
        return MICROSECOND;
    return thrift_has(&unit, UNIT_MILLIS) || converted == CONVERTED_TIMESTAMP_MILLIS ? MILLISECOND
                                                                                     : 0;
}

static int64_t wanted_unit(TypeId type)
{
    switch (type) {
    case TYPE_DATE:
        return DAY;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return MICROSECOND;
    case TYPE_TIMESTAMP_NS:
    case TYPE_TIMESTAMPTZ_NS:
        return NANOSECOND;
    default:
        return 0;
    }
}

static bool fail_type(const char *stored, const char *wanted, GError **error)
{
    return fail(error, ERR_UNSUPPORTED, "This %s column cannot be read as a %s", stored, wanted);
}

bool stored_column_init(StoredColumn *column, const ThriftStruct *element, TypeId wanted,
                        GError **error)
{
    static const char *const type_names[] = {
        "BOOLEAN", "INT32",  "INT64",      "INT96",
        "FLOAT",   "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY",
    };
    int64_t type = thrift_integer(element, ELEMENT_TYPE, -1);
    int64_t repetition = thrift_integer(element, ELEMENT_REPETITION, -1);

    if (thrift_integer(element, ELEMENT_CHILDREN, 0) != 0 || !thrift_has(element, ELEMENT_TYPE) ||
        (repetition != REPETITION_REQUIRED && repetition != REPETITION_OPTIONAL))
        return fail(error, ERR_UNSUPPORTED, "Nested and repeated columns are not supported");
    if ((uint64_t)type >= G_N_ELEMENTS(type_names))
        return fail(error, ERR_UNSUPPORTED, "Type number %" PRId64 " is not supported", type);

    *column = (StoredColumn){ (PhysicalType)type, repetition == REPETITION_OPTIONAL,
                              stored_unit(element, type), wanted_unit(wanted) };
    if (wanted == TYPE_STRING)
        return type == PHYSICAL_BYTE_ARRAY || fail_type(type_names[type], "string", error);
    if (wanted == TYPE_LONG)
        return type == PHYSICAL_INT64 || fail_type(type_names[type], "long", error);
    return (column->stored_unit && column->wanted_unit) ||
           fail_type(type_names[type], "date or timestamp", error);
}

/* False on overflow. Each unit divides the larger ones. */
static bool change_unit(int64_t value, int64_t from, int64_t to, int64_t *result)
{
    if (from >= to)
        return !__builtin_mul_overflow(value, from / to, result);
    *result = value / (to / from) - (value % (to / from) < 0);
    return true;
}

/* An INT96 is the nanoseconds into a day, then the number of that day in the Julian count. */
static bool convert_int96(const Datum *value, int64_t unit, int64_t *result)
{
    Cursor bytes = cursor_over(value->data, value->size);
    int64_t time = (int64_t)cursor_little_endian(&bytes, 8);
    int64_t day = (int64_t)(int32_t)cursor_little_endian(&bytes, 4) - JULIAN_DAY_OF_EPOCH;

    return change_unit(time, NANOSECOND, unit, &time) && change_unit(day, DAY, unit, &day) &&
           !__builtin_add_overflow(day, time, result);
}

bool stored_column_convert(const StoredColumn *column, Datum *value, GError **error)
{
    int64_t time = 0;

    if (!value->present || !column->wanted_unit)
        return true;
    if (column->type == PHYSICAL_INT96
            ? !convert_int96(value, column->wanted_unit, &time)
            : !change_unit(value->integer, column->stored_unit, column->wanted_unit, &time))
        return fail(error, ERR_UNSUPPORTED, "A time is out of the range of the table's type");
    *value = datum_integer(time);
    return true;
}
