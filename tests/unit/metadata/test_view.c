#include "tests/unit/metadata/fixture.h"

#define SQL(dialect, text) "{'type':'sql','dialect':'" dialect "','sql':'" text "'}"
#define VERSION(id, schema, queries)                                                               \
    "{'version-id':" #id ",'schema-id':" #schema ",'timestamp-ms':" #id                            \
    ",'summary':{'a':'1','b':'2'},'default-namespace':['db'],'representations':[" queries "]}"
#define ADD_VERSION(id, schema, queries)                                                           \
    "{'action':'add-view-version','view-version':" VERSION(id, schema, queries) "}"
#define USE_VERSION(id) "{'action':'set-current-view-version','view-version-id':" #id "}"
#define REPLACE(id, text) ADD_VERSION(id, 0, SQL("Spark", text)) "," USE_VERSION(-1)
#define STORED(current, version)                                                                   \
    "{'view-uuid':'" UUID "','format-version':1,'location':'l','x':1,'schemas':[" STRUCT(          \
        "") "],'version-log':[],'current-version-id':" #current ",'versions':[" version "]}"

static Metadata *new_view(void)
{
    g_autoptr(GError) error = NULL;
    Metadata *view =
        create(METADATA_VIEW,
               "{'schema':" STRUCT(COLUMN(7, "n", "'variant'")) ",'view-version':" VERSION(
                   9, 4, SQL("spark", "first")) "}",
               &error);

    assert_ok(view, error);
    return view;
}

START_TEST(new_view_is_version_1_on_schema_0_with_its_column_ids)
{
    g_autoptr(Metadata) view = new_view();

    ck_assert_str_eq(metadata_uuid(view), UUID);
    ck_assert_uint_eq(metadata_snapshot_count(view), 0);
    assert_at(view, "current-version-id", "1");
    assert_at(view, "versions/*/schema-id", "[0]");
    assert_at(view, "schemas/0/fields/0/id", "7");
    assert_at(view, "version-log", "[{'timestamp-ms':9,'version-id':1}]");
    assert_at(view, "snapshots", NULL);
}
END_TEST

START_TEST(concurrent_replaces_both_succeed_under_different_ids)
{
    g_autoptr(Metadata) view = new_view();

    commit(&view, REPLACE(2, "second"));
    commit(&view,
           LIST(ADD_SCHEMA(COLUMNS), ADD_VERSION(2, -1, SQL("spark", "third")), USE_VERSION(-1)));
    assert_at(view, "versions/*/version-id", "[1,2,3]");
    assert_at(view, "versions/*/schema-id", "[0,0,1]");
    assert_at(view, "current-version-id", "3");
}
END_TEST

START_TEST(equal_version_is_reused_and_logged_at_the_present)
{
    g_autoptr(Metadata) view = new_view();

    commit(&view, LIST(REPLACE(2, "second"), REPLACE(3, "third")));
    commit(
        &view,
        LIST("{'action':'add-view-version','view-version':{'version-id':4,'schema-id':0,'timestamp-"
             "ms':4,'summary':{'b':'2','a':'1'},'default-namespace':['db'],'representations':[" SQL(
                 "Spark", "second") "]}}",
             USE_VERSION(-1)));
    assert_at(view, "versions/*/version-id", "[1,2,3]");
    assert_at(view, "version-log/*/version-id", "[1,3,2]");
    assert_at(view, "version-log/*/timestamp-ms", "[9,3,1700000000000]");
}
END_TEST

START_TEST(history_keeps_the_current_the_newest_and_all_just_added)
{
    g_autoptr(Metadata) view = new_view();

    commit(&view, REPLACE(2, "b"));
    commit(&view, LIST(SET_PROPERTIES("'version.history.num-entries':'2'"), REPLACE(3, "c"),
                       REPLACE(4, "d"), REPLACE(5, "e")));
    assert_at(view, "versions/*/version-id", "[3,4,5]");
    assert_at(view, "version-log/*/version-id", "[5]");
    commit(&view, USE_VERSION(3));
    assert_at(view, "versions/*/version-id", "[3,5]");
    assert_at(view, "version-log/*/version-id", "[5,3]");
}
END_TEST

START_TEST(dialect_is_dropped_only_when_allowed)
{
    g_autoptr(Metadata) view = new_view();

    commit(&view, ADD_VERSION(2, 0, SQL("trino", "q")));
    assert_refused(view, &(Refusal){ USE_VERSION(2), ERR_VALIDATION, "loss of view dialects" });
    commit(&view, LIST(USE_VERSION(2), SET_PROPERTIES("'replace.drop-dialect.allowed':'TRUE'")));
    assert_at(view, "current-version-id", "2");
}
END_TEST

static const Refusal bad_updates[] = {
    { ADD_VERSION(2, 0, LIST(SQL("trino", "a"), SQL("TRINO", "b"))), ERR_ILLEGAL_ARGUMENT,
      "Invalid view version: Cannot add multiple queries for dialect trino" },
    { ADD_VERSION(2, 0, ""), ERR_ILLEGAL_ARGUMENT, "no query" },
    { ADD_VERSION(2, 0, "{'type':'plan'}"), ERR_ILLEGAL_ARGUMENT, "Unsupported" },
    { ADD_VERSION(2, 0, "{'type':'sql','sql':1,'dialect':'d'}"), ERR_BAD_REQUEST, "sql" },
    { ADD_VERSION(2, 5, SQL("spark", "q")), ERR_ILLEGAL_ARGUMENT, "unknown schema: 5" },
    { ADD_VERSION(2, -1, SQL("spark", "q")), ERR_VALIDATION, "no schema has been added" },
    { LIST(REPLACE(2147483647, "a"), REPLACE(2, "b")), ERR_ILLEGAL_ARGUMENT,
      "no version-id is left" },
    { USE_VERSION(5), ERR_ILLEGAL_ARGUMENT, "unknown version: 5" },
    { SET_PROPERTIES("'version.history.num-entries':'0'"), ERR_ILLEGAL_ARGUMENT,
      "must be positive" },
    { UPGRADE(2), ERR_ILLEGAL_ARGUMENT, "unsupported format version" },
    { APPEND(1), ERR_BAD_REQUEST, "Unknown update for a view" },
};

START_TEST(bad_view_update_is_refused_with_its_cause)
{
    g_autoptr(Metadata) view = new_view();

    assert_refused(view, &bad_updates[_i]);
}
END_TEST

START_TEST(stored_view_keeps_what_is_unknown_but_must_be_whole)
{
    g_autoptr(Metadata) view =
        parse(METADATA_VIEW, STORED(1, VERSION(1, 0, "{'type':'plan','x':2}")), NULL);
    g_autoptr(GError) error = NULL;

    commit(&view, REPLACE(2, "q"));
    assert_at(view, "x", "1");
    assert_at(view, "versions/0/representations/0/x", "2");

    ck_assert(!parse(METADATA_VIEW, STORED(2, VERSION(1, 0, "")), &error));
    assert_error(&error, ERR_CORRUPT, "current-version-id=2");
    ck_assert(!parse(METADATA_VIEW, STORED(1, VERSION(1, 3, "")), &error));
    assert_error(&error, ERR_CORRUPT, "current schema");
    ck_assert(!metadata_parse(METADATA_TABLE, metadata_json(view), &error));
    assert_error(&error, ERR_CORRUPT, "Invalid table metadata");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, new_view_is_version_1_on_schema_0_with_its_column_ids);
    tcase_add_test(tests, concurrent_replaces_both_succeed_under_different_ids);
    tcase_add_test(tests, equal_version_is_reused_and_logged_at_the_present);
    tcase_add_test(tests, history_keeps_the_current_the_newest_and_all_just_added);
    tcase_add_test(tests, dialect_is_dropped_only_when_allowed);
    add_table_test(tests, bad_view_update_is_refused_with_its_cause, bad_updates);
    tcase_add_test(tests, stored_view_keeps_what_is_unknown_but_must_be_whole);
}
