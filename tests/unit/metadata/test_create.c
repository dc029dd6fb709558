#include "tests/unit/metadata/fixture.h"

#define REQUEST(members) "{'schema':" STRUCT(COLUMNS) members "}"
#define STAGED(updates) "[{'requirements':[{'type':'assert-create'}],'updates':[" updates "]}]"
#define SET_LOCATION "{'action':'set-location','location':'" LOCATION "/'}"
#define BARE_LAYOUT LIST(ADD_SCHEMA(COLUMNS), ADD_SPEC(""), ADD_ORDER(""))
#define STAGED_LAYOUT                                                                              \
    LIST(ADD_SCHEMA(COLUMN(7, "n", "'long'")), USE_SCHEMA(-1),                                     \
         ADD_SPEC(PARTITION("n", "identity", 7)), USE_SPEC(-1), ADD_ORDER(""), USE_ORDER(-1))

START_TEST(new_table_is_complete_at_version_2)
{
    g_autoptr(Metadata) table = create(METADATA_TABLE, REQUEST(""), NULL);

    assert_at(table, "",
              "{'format-version':2,'table-uuid':'" UUID "','location':'" LOCATION "',"
              "'last-sequence-number':0,'last-updated-ms':1700000000000,'last-column-id':3,"
              "'current-schema-id':0,'schemas':[{'type':'struct','schema-id':0,'fields':[" COLUMNS
              "]}],'default-spec-id':0,'partition-specs':[{'spec-id':0,'fields':[]}],"
              "'last-partition-id':999,'default-sort-order-id':0,"
              "'sort-orders':[{'order-id':0,'fields':[]}],"
              "'properties':{'write.parquet.compression-codec':'zstd'},'current-snapshot-id':-1,"
              "'refs':{},'snapshots':[],'statistics':[],'partition-statistics':[],"
              "'snapshot-log':[],'metadata-log':[]}");
    ck_assert_str_eq(metadata_uuid(table), UUID);
    ck_assert_str_eq(metadata_location(table), LOCATION);
}
END_TEST

START_TEST(each_format_version_has_its_own_members)
{
    g_autoptr(Metadata) table = new_table(1);

    assert_at(table, "schema/fields", "[" COLUMNS "]");
    assert_at(table, "partition-spec", "[]");
    assert_at(table, "last-sequence-number", NULL);
    assert_at(table, "properties/format-version", NULL);

    commit(&table, UPGRADE(2));
    assert_at(table, "schema", NULL);
    assert_at(table, "partition-spec", NULL);
    assert_at(table, "last-sequence-number", "0");
    assert_at(table, "next-row-id", NULL);

    commit(&table, UPGRADE(3));
    assert_at(table, "next-row-id", "0");
    assert_at(table, "current-snapshot-id", "null");
}
END_TEST

START_TEST(create_numbers_siblings_before_children_and_remaps_every_use)
{
    g_autoptr(Metadata) table = create(
        METADATA_TABLE,
        "{'schema':{'type':'struct','schema-id':9,'identifier-field-ids':[0],'fields':["
        "{'id':50,'name':'m','required':false,'type':{'type':'map','key-id':51,'value-id':53,"
        "'value-required':true,'value':'int','key':{'type':'struct','fields':["
        "{'id':52,'name':'k','required':true,'type':'int'}]}}},"
        "{'id':0,'name':'id','required':true,'type':'long'}]},"
        "'partition-spec':{'type':'struct','spec-id':4,'fields':["
        "{'name':'b','transform':'bucket[4]','source-id':0,'field-id':1234}]},"
        "'write-order':{'order-id':7,'fields':[" SORT("identity", 0) "]}}",
        NULL);

    assert_at(table, "schemas/0/fields/*/id", "[1,2]");
    assert_at(table, "schemas/0/fields/0/type/key-id", "3");
    assert_at(table, "schemas/0/fields/0/type/value-id", "4");
    assert_at(table, "schemas/0/fields/0/type/key/fields/0/id", "5");
    assert_at(table, "schemas/0/identifier-field-ids", "[2]");
    assert_at(table, "last-column-id", "5");
    assert_at(table, "partition-specs",
              "[{'spec-id':0,'fields':["
              "{'name':'b','transform':'bucket[4]','source-id':2,'field-id':1000}]}]");
    assert_at(table, "sort-orders", "[{'order-id':1,'fields':[" SORT("identity", 2) "]}]");
    assert_at(table, "default-sort-order-id", "1");
}
END_TEST

static const Refusal bad_creates[] = {
    { "{}", ERR_BAD_REQUEST, "schema" },
    { "[]", ERR_BAD_REQUEST, "Expected an object" },
    { REQUEST(",'properties':{'format-version':'4'}"), ERR_ILLEGAL_ARGUMENT, "unsupported" },
    { REQUEST(",'properties':{'format-version':'0'}"), ERR_ILLEGAL_ARGUMENT, "unsupported" },
    { REQUEST(",'properties':{'format-version':'two'}"), ERR_ILLEGAL_ARGUMENT, "integer" },
    { REQUEST(",'properties':{'commit.retry.num-retries':'-1'}"), ERR_VALIDATION, "non negative" },
    { REQUEST(",'properties':{'write.metadata.previous-versions-max':'all'}"), ERR_ILLEGAL_ARGUMENT,
      "integer" },
    { REQUEST(",'properties':{'write.metadata.metrics.column.x':'full'}"), ERR_VALIDATION,
      "could not find column x" },
    { REQUEST(",'partition-spec':{'fields':[" PARTITION("p", "void", 9) "]}"), ERR_VALIDATION,
      "Cannot find source column 9" },
    { REQUEST(",'write-order':{'fields':[" SORT("day", 1) "]}"), ERR_VALIDATION,
      "Invalid source type long" },
    { REQUEST(",'write-order':[]"), ERR_BAD_REQUEST, "write-order" },
};

START_TEST(bad_create_is_refused_with_its_cause)
{
    g_autoptr(GError) error = NULL;

    ck_assert(!create(METADATA_TABLE, bad_creates[_i].input, &error));
    assert_error(&error, bad_creates[_i].code, bad_creates[_i].message);
}
END_TEST

START_TEST(staged_commit_keeps_the_ids_and_version_that_its_files_use)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) table =
        apply_changes(NULL,
                      STAGED(LIST("{'action':'assign-uuid','uuid':'" UUID "'}", UPGRADE(1),
                                  STAGED_LAYOUT, SET_LOCATION, APPEND(5))),
                      NOW, &error);

    assert_ok(table, error);
    assert_reads_back(METADATA_TABLE, table);
    assert_at(table, "format-version", "1");
    assert_at(table, "schema/fields/0/id", "7");
    assert_at(table, "partition-spec/0/source-id", "7");
    assert_at(table, "current-snapshot-id", "5");
    assert_at(table, "metadata-log", "[]");
    ck_assert_str_eq(metadata_uuid(table), UUID);
    ck_assert_str_eq(metadata_location(table), LOCATION);
}
END_TEST

START_TEST(staged_commit_may_choose_its_schema_last_and_leave_the_uuid_to_us)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) table = apply_changes(
        NULL, STAGED(LIST(BARE_LAYOUT, SET_LOCATION, APPEND(5), USE_SCHEMA(0))), NOW, &error);

    assert_ok(table, error);
    assert_at(table, "format-version", "2");
    ck_assert(g_uuid_string_is_valid(metadata_uuid(table)));
}
END_TEST

static const Refusal bad_staged[] = {
    { "[{'updates':[" BARE_LAYOUT "]}]", ERR_BAD_REQUEST, "needs assert-create" },
    { "[{'requirements':[{'type':'assert-create'},{'type':'assert-table-uuid','uuid':'" UUID
      "'}],'updates':[]}]",
      ERR_ILLEGAL_ARGUMENT, "Invalid create requirements" },
    { STAGED(BARE_LAYOUT), ERR_ILLEGAL_ARGUMENT, "Invalid location" },
    { STAGED(SET_LOCATION), ERR_ILLEGAL_ARGUMENT, "Cannot find schema" },
    { STAGED(SET_LOCATION "," ADD_SCHEMA(COLUMNS)), ERR_ILLEGAL_ARGUMENT, "Cannot find spec" },
    { STAGED(ADD_SPEC("")), ERR_VALIDATION, "before a schema is added" },
    { STAGED("{'action':'assign-uuid','uuid':'x'}"), ERR_ILLEGAL_ARGUMENT, "Invalid UUID" },
};

START_TEST(incomplete_staged_commit_is_refused)
{
    g_autoptr(GError) error = NULL;

    ck_assert(!apply_changes(NULL, bad_staged[_i].input, NOW, &error));
    assert_error(&error, bad_staged[_i].code, bad_staged[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, new_table_is_complete_at_version_2);
    tcase_add_test(tests, each_format_version_has_its_own_members);
    tcase_add_test(tests, create_numbers_siblings_before_children_and_remaps_every_use);
    add_table_test(tests, bad_create_is_refused_with_its_cause, bad_creates);
    tcase_add_test(tests, staged_commit_keeps_the_ids_and_version_that_its_files_use);
    tcase_add_test(tests, staged_commit_may_choose_its_schema_last_and_leave_the_uuid_to_us);
    add_table_test(tests, incomplete_staged_commit_is_refused, bad_staged);
}
