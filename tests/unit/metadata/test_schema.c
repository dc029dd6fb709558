#include "iceberg/metadata/schema.h"
#include "tests/unit/metadata/fixture.h"

#define TYPED(type) ADD_SCHEMA(COLUMN(4, "c", "'" type "'"))
#define DEFAULTED(type, value) ADD_SCHEMA(COLUMN(4, "c", "'" type "','initial-default':" value))
#define REQUIRED_COLUMN(id, name, type)                                                            \
    "{'id':" #id ",'name':'" name "','required':true,'type':" type "}"
#define LIST_OF(id, type)                                                                          \
    "{'type':'list','element-id':" #id ",'element-required':true,'element':" type "}"
#define IDENTIFIED(ids, fields)                                                                    \
    "{'action':'add-schema','schema':{'type':'struct','identifier-field-ids':[" ids                \
    "],'fields':[" fields "]}}"

static const struct {
    const char *update;
    const char *stored;
} spellings[] = {
    { TYPED("LONG"), "'long'" },
    { TYPED("decimal(38,0)"), "'decimal(38, 0)'" },
    { TYPED("Decimal( 9 , 2 )"), "'decimal(9, 2)'" },
    { TYPED("fixed[ 16 ]"), "'fixed[16]'" },
    { TYPED("timestamptz_ns"), "'timestamptz_ns'" },
    { TYPED("GEOMETRY(srid:4326)"), "'geometry(srid:4326)'" },
    { TYPED("geography(OGC:CRS84, karney)"), "'geography(OGC:CRS84, karney)'" },
    { TYPED("variant"), "'variant'" },
};

START_TEST(type_is_stored_in_the_spelling_that_every_reader_takes)
{
    g_autoptr(Metadata) table = new_table(3);

    commit(&table, spellings[_i].update);
    assert_at(table, "schemas/1/fields/0/type", spellings[_i].stored);
}
END_TEST

static const char *const good_defaults[] = {
    DEFAULTED("boolean", "false"),
    DEFAULTED("int", "-2147483648"),
    DEFAULTED("long", "9007199254740993"),
    DEFAULTED("float", "3.4028235e38"),
    DEFAULTED("double", "1.0"),
    DEFAULTED("decimal(4, 2)", "'-14.20'"),
    DEFAULTED("decimal(2, 2)", "'0.05'"),
    DEFAULTED("date", "'2024-02-29'"),
    DEFAULTED("time", "'23:59:59.999999'"),
    DEFAULTED("timestamp", "'2017-11-16T22:31:08'"),
    DEFAULTED("timestamptz", "'2017-11-16T22:31:08.123456+00:00'"),
    DEFAULTED("timestamp_ns", "'2262-04-11T23:47:16.854775807'"),
    DEFAULTED("timestamptz_ns", "'2017-11-16T22:31:08.123456789+00:00'"),
    DEFAULTED("string", "''"),
    DEFAULTED("uuid", "'" UUID "'"),
    DEFAULTED("fixed[2]", "'00fF'"),
    DEFAULTED("binary", "''"),
};

START_TEST(default_of_the_right_type_is_kept)
{
    g_autoptr(Metadata) table = new_table(3);
    g_autoptr(json_t) update = json_of(good_defaults[_i]);
    g_autofree char *fields =
        json_text(json_object_get(json_object_get(update, "schema"), "fields"));

    commit(&table, good_defaults[_i]);
    assert_at(table, "schemas/1/fields", fields);
}
END_TEST

static const char *const bad_defaults[] = {
    DEFAULTED("boolean", "0"),
    DEFAULTED("int", "2147483648"),
    DEFAULTED("long", "1.0"),
    DEFAULTED("float", "1e39"),
    DEFAULTED("double", "1"),
    DEFAULTED("decimal(4, 2)", "'14.2'"),
    DEFAULTED("decimal(4, 2)", "'114.20'"),
    DEFAULTED("date", "'2023-02-29'"),
    DEFAULTED("date", "'2023-02-01\\n'"),
    DEFAULTED("date", "19000"),
    DEFAULTED("time", "'24:00:00'"),
    DEFAULTED("timestamp", "'2017-11-16T22:31:08+00:00'"),
    DEFAULTED("timestamptz", "'2017-11-16T22:31:08+01:00'"),
    DEFAULTED("timestamp_ns", "'2262-04-11T23:47:16.854775808'"),
    DEFAULTED("timestamptz_ns", "'1600-01-01T00:00:00+00:00'"),
    DEFAULTED("string", "1"),
    DEFAULTED("uuid", "'9c12d441'"),
    DEFAULTED("fixed[2]", "'00'"),
    DEFAULTED("binary", "'abc'"),
    DEFAULTED("variant", "'x'"),
    ADD_SCHEMA(COLUMN(4, "c", STRUCT("") ",'write-default':{}")),
};

START_TEST(default_of_another_type_is_refused)
{
    g_autoptr(Metadata) table = new_table(3);

    assert_refused(table, &(Refusal){ bad_defaults[_i], ERR_ILLEGAL_ARGUMENT, "default of c" });
}
END_TEST

static const Refusal bad_schemas[] = {
    { TYPED("varchar"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("struct"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("long[3]"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("decimal(39, 0)"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("decimal(9, 2"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("fixed[4294967296]"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("geometry( )"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("geography(a, flat)"), ERR_ILLEGAL_ARGUMENT, "Cannot parse type" },
    { TYPED("timestamp_ns"), ERR_VALIDATION, "not supported until v3" },
    { ADD_SCHEMA(COLUMN(4, "c", LIST_OF(5, "'variant'"))), ERR_VALIDATION, "c.element" },
    { DEFAULTED("int", "1"), ERR_VALIDATION, "Invalid initial default" },
    { ADD_SCHEMA(COLUMN(4, "c", "null")), ERR_BAD_REQUEST, "Cannot parse type of c" },
    { ADD_SCHEMA(COLUMN(4, "c", "{'type':'map'}")), ERR_BAD_REQUEST, "key-id" },
    { ADD_SCHEMA(COLUMN(4294967297, "c", "'int'")), ERR_BAD_REQUEST, "32 bits" },
    { ADD_SCHEMA(COLUMN(2147483646, "c", "'int'")), ERR_ILLEGAL_ARGUMENT, "Invalid id" },
    { ADD_SCHEMA(COLUMN(-1, "c", "'int'")), ERR_ILLEGAL_ARGUMENT, "Invalid id" },
    { ADD_SCHEMA("7"), ERR_BAD_REQUEST, "Expected an object" },
    { ADD_SCHEMA(REQUIRED_COLUMN(4, "c", "'unknown'")), ERR_ILLEGAL_ARGUMENT, "unknown type" },
    { ADD_SCHEMA(LIST(COLUMNS, COLUMN(4, "n", "'int'"))), ERR_VALIDATION, "for name n" },
    { ADD_SCHEMA(LIST(COLUMN(1, "a.b", "'int'"), COLUMN(2, "a", STRUCT(COLUMN(3, "b", "'int'"))))),
      ERR_VALIDATION, "for name a.b" },
    { ADD_SCHEMA(COLUMN(4, "c", LIST_OF(4, "'int'"))), ERR_ILLEGAL_ARGUMENT, "for id 4" },
    { IDENTIFIED("9", COLUMNS), ERR_ILLEGAL_ARGUMENT, "does not exist" },
    { IDENTIFIED("1", COLUMNS), ERR_ILLEGAL_ARGUMENT, "not a required field" },
    { IDENTIFIED("'1'", COLUMNS), ERR_BAD_REQUEST, "integers" },
    { IDENTIFIED("1", REQUIRED_COLUMN(1, "c", "'double'")), ERR_ILLEGAL_ARGUMENT, "float" },
    { IDENTIFIED("1", REQUIRED_COLUMN(1, "c", STRUCT(""))), ERR_ILLEGAL_ARGUMENT, "primitive" },
    { IDENTIFIED("2", REQUIRED_COLUMN(1, "c", LIST_OF(2, "'int'"))), ERR_ILLEGAL_ARGUMENT,
      "nested" },
    { IDENTIFIED("2", COLUMN(1, "c", STRUCT(REQUIRED_COLUMN(2, "d", "'int'")))),
      ERR_ILLEGAL_ARGUMENT, "nested" },
    { "{'action':'add-schema','schema':" LIST_OF(1, "'int'") "}", ERR_BAD_REQUEST, "struct" },
    { USE_SCHEMA(5), ERR_ILLEGAL_ARGUMENT, "unknown schema: 5" },
    { USE_SCHEMA(-1), ERR_VALIDATION, "no schema has been added" },
    { "{'action':'remove-schemas','schema-ids':[0]}", ERR_ILLEGAL_ARGUMENT, "current schema" },
};

START_TEST(schema_that_a_reader_would_refuse_is_not_stored)
{
    g_autoptr(Metadata) table = new_table(2);

    assert_refused(table, &bad_schemas[_i]);
}
END_TEST

START_TEST(equal_schema_keeps_its_id_and_a_new_one_gets_the_next)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(ADD_SCHEMA(COLUMN(9, "x", "'int'")), USE_SCHEMA(-1)));
    assert_at(table, "current-schema-id", "1");
    commit(&table, LIST(ADD_SCHEMA(COLUMNS), USE_SCHEMA(-1)));
    assert_at(table, "current-schema-id", "0");
    assert_at(table, "schemas/*/schema-id", "[0,1]");

    commit(&table, "{'action':'remove-schemas','schema-ids':[1,8]}");
    assert_at(table, "schemas/*/schema-id", "[0]");
    assert_at(table, "last-column-id", "9");
}
END_TEST

START_TEST(nulls_strays_and_identifier_order_do_not_make_a_new_schema)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table,
           IDENTIFIED("2,1,2", LIST(REQUIRED_COLUMN(1, "a", "'int','doc':null,'x':1"),
                                    REQUIRED_COLUMN(2, "b", "'int','write-default':null"))));
    commit(&table, IDENTIFIED("1,2", LIST(REQUIRED_COLUMN(1, "a", "'INT'"),
                                          REQUIRED_COLUMN(2, "b", "'int'"))));
    assert_at(table, "schemas/*/schema-id", "[0,1]");
    assert_at(table, "schemas/1/identifier-field-ids", "[1,2]");
    assert_at(table, "schemas/1/fields/0", REQUIRED_COLUMN(1, "a", "'int'"));
}
END_TEST

static char *nested_schema_update(int depth, const char *name)
{
    GString *text = g_string_new("{'action':'add-schema','schema':");

    for (int id = 1; id <= depth; id++)
        g_string_append_printf(
            text, "{'type':'struct','fields':[{'id':%d,'name':'%s','required':true,'type':", id,
            name);
    g_string_append(text, "'int'");
    for (int id = 1; id <= depth; id++)
        g_string_append(text, "}]}");
    return g_string_free(g_string_append_c(text, '}'), false);
}

START_TEST(nesting_and_the_names_that_it_repeats_have_limits)
{
    g_autoptr(Metadata) table = new_table(2);
    g_autofree char *long_name = g_strnfill(SCHEMA_MAX_PARENT_PATH + 1, 'x');
    g_autofree char *deepest = nested_schema_update(40, "a");
    g_autofree char *too_deep = nested_schema_update(41, "a");
    g_autofree char *long_leaf = nested_schema_update(1, long_name);
    g_autofree char *long_parent = nested_schema_update(2, long_name);

    commit(&table, deepest);
    commit(&table, long_leaf);
    assert_refused(table, &(Refusal){ too_deep, ERR_BAD_REQUEST, "limit of 40 levels" });
    assert_refused(table, &(Refusal){ long_parent, ERR_BAD_REQUEST, "limit of 1024 bytes" });
}
END_TEST

START_TEST(columns_are_found_by_id_path_and_short_path)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(ADD_SCHEMA(COLUMN(4, "points",
                                          LIST_OF(5, STRUCT(COLUMN(6, "x", "'decimal(9,2)'"))))),
                        USE_SCHEMA(-1)));

    g_autoptr(Schema) schema = schema_read_current(metadata_head(table), NULL);
    const SchemaField *x = schema_field(schema, 6);
    ck_assert_ptr_eq(schema_field_named(schema, "points.element.x"), x);
    ck_assert_ptr_eq(schema_field_named(schema, "points.x"), x);
    ck_assert_ptr_null(schema_field_named(schema, "x"));
    ck_assert_ptr_null(schema_field(schema, 1));
    ck_assert(x->type.id == TYPE_DECIMAL && x->type.precision == 9 && x->type.scale == 2);
    ck_assert(!x->required && x->parent->required && x->parent->parent->type.id == TYPE_LIST);
    ck_assert_uint_eq(schema_fields(schema)->len, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, type_is_stored_in_the_spelling_that_every_reader_takes, spellings);
    add_table_test(tests, default_of_the_right_type_is_kept, good_defaults);
    add_table_test(tests, default_of_another_type_is_refused, bad_defaults);
    add_table_test(tests, schema_that_a_reader_would_refuse_is_not_stored, bad_schemas);
    tcase_add_test(tests, equal_schema_keeps_its_id_and_a_new_one_gets_the_next);
    tcase_add_test(tests, nulls_strays_and_identifier_order_do_not_make_a_new_schema);
    tcase_add_test(tests, nesting_and_the_names_that_it_repeats_have_limits);
    tcase_add_test(tests, columns_are_found_by_id_path_and_short_path);
}
