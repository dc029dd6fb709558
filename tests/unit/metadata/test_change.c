#include "tests/unit/metadata/fixture.h"

#include "iceberg/metadata/resend.h"

#define CHANGE(requirements, updates) "{'requirements':[" requirements "],'updates':[" updates "]}"
#define REF_IS(name, id) "{'type':'assert-ref-snapshot-id','ref':'" name "','snapshot-id':" #id "}"
#define ASSERT(what, value) "{'type':'assert-" what "','" what "':" #value "}"
#define OTHER_UUID "00000000-0000-4000-8000-000000000000"

static Metadata *table_with_snapshot(void)
{
    Metadata *table = new_table(2);

    commit(&table, LIST(APPEND(1), SET_PROPERTIES("'a':'1'")));
    return table;
}

static const struct {
    const char *holds;
    const char *fails;
    const char *message;
} requirements[] = {
    { "", "{'type':'assert-create'}", "table already exists" },
    { "{'type':'assert-table-uuid','uuid':'9C12D441-03FE-4693-9A96-A0705DDF69C1'}",
      "{'type':'assert-table-uuid','uuid':'x'}", "UUID does not match: expected " UUID " != x" },
    { REF_IS("main", 1), REF_IS("main", 2), "branch main has changed: expected id 2 != 1" },
    { REF_IS("new", null), REF_IS("main", null), "branch main was created concurrently" },
    { REF_IS("main", 1), REF_IS("new", 0), "branch or tag new is missing, expected 0" },
    { ASSERT("last-assigned-field-id", 3), ASSERT("last-assigned-field-id", 2),
      "last assigned field id changed: expected id 2 != 3" },
    { ASSERT("current-schema-id", 0), ASSERT("current-schema-id", 1), "current schema changed" },
    { ASSERT("last-assigned-partition-id", 999), ASSERT("last-assigned-partition-id", 1000),
      "last assigned partition id changed" },
    { ASSERT("default-spec-id", 0), ASSERT("default-spec-id", 1),
      "default partition spec changed" },
    { ASSERT("default-sort-order-id", 0), ASSERT("default-sort-order-id", 1),
      "default sort order changed" },
};

START_TEST(requirement_passes_or_is_a_conflict_in_the_words_of_java)
{
    g_autoptr(Metadata) table = table_with_snapshot();
    g_autofree char *holds = g_strdup_printf("[" CHANGE("%s", "") "]", requirements[_i].holds);
    g_autofree char *fails = g_strdup_printf("[" CHANGE("%s", "") "]", requirements[_i].fails);
    g_autofree char *message = g_strconcat("Requirement failed: ", requirements[_i].message, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) same = apply_changes(table, holds, NOW, NULL);

    ck_assert_ptr_eq(same, table);
    ck_assert(!apply_changes(table, fails, NOW, &error));
    assert_error(&error, ERR_COMMIT_CONFLICT, message);
}
END_TEST

static const char *const idle_updates[] = {
    UPGRADE(2),
    SET_MAIN(1),
    SET_PROPERTIES("'a':1"),
    REMOVE_SNAPSHOTS(""),
    REMOVE_SNAPSHOTS("5"),
    LIST(ADD_SCHEMA(COLUMNS), USE_SCHEMA(-1), ADD_SPEC(""), ADD_ORDER("")),
    "{'action':'assign-uuid','uuid':'" UUID "'}",
    "{'action':'set-location','location':'" LOCATION "/'}",
    "{'action':'remove-properties','removals':['b']}",
    "{'action':'remove-snapshot-ref','ref-name':'none'}",
    "{'action':'remove-statistics','snapshot-id':1}",
};

START_TEST(update_with_no_effect_gives_the_base_itself)
{
    g_autoptr(Metadata) table = table_with_snapshot();
    g_autoptr(Metadata) result = apply(table, idle_updates[_i], NOW + 1, NULL);

    ck_assert_ptr_eq(result, table);
}
END_TEST

static const Refusal bad_updates[] = {
    { "{'action':'assign-uuid','uuid':'" OTHER_UUID "'}", ERR_ILLEGAL_ARGUMENT, "reassign" },
    { UPGRADE(1), ERR_ILLEGAL_ARGUMENT, "Cannot downgrade v2 table to v1" },
    { UPGRADE(4), ERR_ILLEGAL_ARGUMENT, "unsupported format version" },
    { SET_PROPERTIES("'a':null"), ERR_BAD_REQUEST, "must be a string" },
    { SET_PROPERTIES("'write.metadata.previous-versions-max':'x'"), ERR_ILLEGAL_ARGUMENT,
      "integer" },
    { "{'action':'set-location','location':''}", ERR_ILLEGAL_ARGUMENT, "empty" },
    { "{'action':'remove-properties','removals':[1]}", ERR_BAD_REQUEST, "strings" },
    { "{'action':'add-view-version'}", ERR_BAD_REQUEST, "Unknown update for a table" },
    { "{'action':'dance'}", ERR_BAD_REQUEST, "dance" },
    { "{}", ERR_BAD_REQUEST, "action" },
    { "null", ERR_BAD_REQUEST, "Expected an object" },
};

START_TEST(bad_update_is_refused_with_its_cause)
{
    g_autoptr(Metadata) table = table_with_snapshot();

    assert_refused(table, &bad_updates[_i]);
}
END_TEST

START_TEST(name_or_string_too_long_for_java_is_refused)
{
    g_autoptr(Metadata) table = table_with_snapshot();
    g_autofree char *longest = g_strdup_printf(SET_PROPERTIES("'%050000d':''"), 0);
    g_autofree char *key = g_strdup_printf(SET_PROPERTIES("'%050001d':''"), 0);
    g_autofree char *ref = g_strdup_printf(SET_REF("%050001d", "tag", 1, ""), 0);
    g_autofree char *value = g_strdup_printf(SET_PROPERTIES("'a':'%020000001d'"), 0);

    commit(&table, longest);
    assert_refused(table, &(Refusal){ key, ERR_BAD_REQUEST, "limit of 50000 bytes" });
    assert_refused(table, &(Refusal){ ref, ERR_BAD_REQUEST, "limit of 50000 bytes" });
    assert_refused(table, &(Refusal){ value, ERR_BAD_REQUEST, "limit of 20000000 bytes" });
}
END_TEST

START_TEST(later_change_sees_the_earlier_but_not_what_it_last_added)
{
    g_autoptr(Metadata) table = table_with_snapshot();
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) both = apply_changes(
        table,
        "[" LIST(CHANGE(REF_IS("main", 1), APPEND(2)), CHANGE(REF_IS("main", 2), APPEND(3))) "]",
        NOW, NULL);

    assert_at(both, "snapshot-log/*/snapshot-id", "[1,3]");
    assert_at(both, "metadata-log/*/metadata-file", "['" BASE_FILE "','" BASE_FILE "']");
    ck_assert(!apply_changes(
        table, "[" LIST(CHANGE("", APPEND(2)), CHANGE(REF_IS("main", 1), "")) "]", NOW, &error));
    assert_error(&error, ERR_COMMIT_CONFLICT, "main has changed");
    ck_assert(!apply_changes(
        table, "[" LIST(CHANGE("", ADD_SCHEMA("")), CHANGE("", USE_SCHEMA(-1))) "]", NOW, &error));
    assert_error(&error, ERR_VALIDATION, "no schema has been added");
}
END_TEST

START_TEST(metadata_log_is_trimmed_to_the_new_limit_and_keeps_at_least_one)
{
    g_autoptr(Metadata) table = new_table(2);

    commit_at(&table, NOW + 1, APPEND(1));
    commit_at(&table, NOW + 2, APPEND(2));
    commit_at(&table, NOW + 3, SET_PROPERTIES("'write.metadata.previous-versions-max':2"));
    assert_at(table, "metadata-log/*/timestamp-ms", "[1700000000001,1700000000002]");
    commit_at(&table, NOW + 4, SET_PROPERTIES("'write.metadata.previous-versions-max':'-5'"));
    assert_at(table, "metadata-log/*/timestamp-ms", "[1700000000003]");
    ck_assert_str_eq(metadata_property(table, "write.metadata.previous-versions-max"), "-5");

    g_autoptr(GPtrArray) files = metadata_previous_files(table);
    ck_assert_uint_eq(files->len, 1);
    ck_assert_str_eq(files->pdata[0], BASE_FILE);
}
END_TEST

static const struct {
    const char *updates;
    Resend expected;
} resends[] = {
    { APPEND(1), RESEND_YES },
    { LIST(APPEND(1), "{'action':'set-snapshot-ref','ref-name':'b','snapshot-id':1}"),
      RESEND_UNCLEAR },
    { SET_MAIN(1), RESEND_NO_SNAPSHOTS },
    { LIST(APPEND(1), APPEND(2)), RESEND_UNCLEAR },
    { LIST(APPEND(1), SET_PROPERTIES("'new':'1'")), RESEND_UNCLEAR },
    { LIST(APPEND(1), APPEND(1)), RESEND_NO },
    { "{'action':'add-snapshot','snapshot':{'snapshot-id':1,'manifest-list':'other'}}", RESEND_NO },
    { "{'action':'add-snapshot','snapshot':{'snapshot-id':2}}", RESEND_NO },
    { "{'action':'add-snapshot'}", RESEND_NO },
};

START_TEST(resend_is_known_by_snapshot_id_and_manifest_list)
{
    g_autoptr(Metadata) table = table_with_snapshot();
    g_autofree char *text = g_strdup_printf("[" CHANGE("", "%s") "]", resends[_i].updates);
    g_autoptr(json_t) changes = json_of(text);

    ck_assert_int_eq(changes_resend(table, changes), resends[_i].expected);
}
END_TEST

START_TEST(shape_depends_on_the_kind)
{
    g_autoptr(json_t) create_table = json_of(CHANGE("{'type':'assert-create'}", ""));
    g_autoptr(json_t) no_updates = json_of("{'requirements':[]}");
    g_autoptr(GError) error = NULL;

    ck_assert(change_check_shape(METADATA_TABLE, create_table, NULL));
    ck_assert(change_creates_table(create_table) && !change_creates_table(no_updates));
    ck_assert(!change_check_shape(METADATA_VIEW, create_table, &error));
    assert_error(&error, ERR_BAD_REQUEST, "Unknown requirement for a view: assert-create");
    ck_assert(!change_check_shape(METADATA_TABLE, no_updates, &error));
    assert_error(&error, ERR_BAD_REQUEST, "updates");
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, requirement_passes_or_is_a_conflict_in_the_words_of_java, requirements);
    add_table_test(tests, update_with_no_effect_gives_the_base_itself, idle_updates);
    add_table_test(tests, bad_update_is_refused_with_its_cause, bad_updates);
    tcase_add_test(tests, name_or_string_too_long_for_java_is_refused);
    tcase_add_test(tests, later_change_sees_the_earlier_but_not_what_it_last_added);
    tcase_add_test(tests, metadata_log_is_trimmed_to_the_new_limit_and_keeps_at_least_one);
    add_table_test(tests, resend_is_known_by_snapshot_id_and_manifest_list, resends);
    tcase_add_test(tests, shape_depends_on_the_kind);
}
