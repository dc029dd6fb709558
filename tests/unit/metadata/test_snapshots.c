#include "tests/unit/metadata/fixture.h"

#define CHILD(id, parent, sequence)                                                                \
    ADD_SNAPSHOT(id, ",'parent-snapshot-id':" #parent ",'sequence-number':" #sequence)
#define ROWS(id, first, count) ADD_SNAPSHOT(id, ",'first-row-id':" #first ",'added-rows':" #count)
#define BARE_SNAPSHOT(members)                                                                     \
    "{'action':'add-snapshot','snapshot':{'snapshot-id':2,'timestamp-ms':1," members "}}"
#define STATISTICS(id, path, blobs)                                                                \
    "{'action':'set-statistics','statistics':{'snapshot-id':" #id ",'statistics-path':'" path      \
    "','file-size-in-bytes':9,'file-footer-size-in-bytes':4,'blob-metadata':[" blobs "]}}"
#define PARTITION_STATISTICS(id)                                                                   \
    "{'action':'set-partition-statistics','partition-statistics':{'snapshot-id':" #id              \
    ",'statistics-path':'p','file-size-in-bytes':9}}"
#define ADD_KEY(id, bytes)                                                                         \
    "{'action':'add-encryption-key','encryption-key':{'key-id':'" id                               \
    "','encrypted-key-metadata':'" bytes "'}}"

START_TEST(adding_a_snapshot_moves_no_ref_and_stores_no_null)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, ADD_SNAPSHOT(9007199254740993, ",'parent-snapshot-id':null,'schema-id':null"));
    assert_at(table, "snapshots", "[" SNAPSHOT(9007199254740993, 1700000000000, "") "]");
    assert_at(table, "current-snapshot-id", "-1");
    assert_at(table, "snapshot-log", "[]");
    ck_assert_ptr_null(metadata_snapshot_by_id(table, 9007199254740992));
}
END_TEST

START_TEST(late_writer_gets_a_conflict_and_sequence_numbers_never_go_down)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(APPEND(1), CHILD(2, 1, 5)));
    assert_refused(table, &(Refusal){ CHILD(3, 1, 5), ERR_COMMIT_CONFLICT, "sequence number 5" });
    commit(&table, ADD_SNAPSHOT(3, ",'sequence-number':2"));
    assert_at(table, "last-sequence-number", "5");
}
END_TEST

START_TEST(version_1_has_no_sequence_numbers)
{
    g_autoptr(Metadata) table = new_table(1);

    commit(&table, LIST(APPEND(1), CHILD(2, 1, 0)));
    assert_refused(table, &(Refusal){ CHILD(3, 2, 1), ERR_ILLEGAL_ARGUMENT, "must be 0 in v1" });
    commit(&table, LIST(UPGRADE(2), CHILD(3, 2, 1)));
    assert_at(table, "last-sequence-number", "1");
}
END_TEST

START_TEST(no_row_id_is_handed_out_twice)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(APPEND(1), UPGRADE(3), ROWS(2, 0, 100), ROWS(3, 150, 10)));
    assert_at(table, "next-row-id", "160");
    assert_refused(table, &(Refusal){ ROWS(4, 159, 1), ERR_COMMIT_CONFLICT, "159 < 160" });
    assert_refused(table, &(Refusal){ APPEND(4), ERR_VALIDATION, "first-row-id is null" });
    assert_refused(
        table, &(Refusal){ ROWS(4, 160, 9223372036854775800), ERR_ILLEGAL_ARGUMENT, "overflow" });
}
END_TEST

START_TEST(log_has_a_new_snapshot_at_its_own_time_and_a_rollback_at_the_present)
{
    g_autoptr(Metadata) table = new_table(2);

    commit_at(&table, NOW + 10, APPEND(1));
    commit_at(&table, NOW + 20, LIST(APPEND(2), APPEND(3)));
    commit_at(&table, NOW + 30, SET_MAIN(1));
    commit_at(&table, NOW + 40, "{'action':'remove-snapshot-ref','ref-name':'main'}");
    assert_at(table, "snapshots/*/snapshot-id", "[1,2,3]");
    assert_at(table, "snapshot-log/*/snapshot-id", "[1,3,1]");
    assert_at(table, "snapshot-log/*/timestamp-ms", "[1700000000000,1700000000000,1700000000030]");
    assert_at(table, "current-snapshot-id", "-1");
    assert_at(table, "refs", "{}");
}
END_TEST

START_TEST(fast_clock_is_refused_beyond_a_minute)
{
    g_autoptr(Metadata) table = new_table(2);

    assert_refused(table, &(Refusal){ ADD_SNAPSHOT_AT(1, 1700000060001, ""), ERR_VALIDATION,
                                      "writer's clock" });
    commit(&table, LIST(ADD_SNAPSHOT_AT(1, 1700000060000, ""), SET_MAIN(1)));
    commit(&table, APPEND(2));
    assert_at(table, "snapshot-log/*/timestamp-ms", "[1700000060000,1700000000000]");
    assert_at(table, "last-updated-ms", "1700000000000");
}
END_TEST

START_TEST(slow_writer_is_logged_at_the_time_of_its_commit)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, APPEND(1));
    commit_at(&table, NOW + 5, LIST(ADD_SNAPSHOT_AT(2, 1600000000000, ""), SET_MAIN(2)));
    assert_at(table, "snapshot-log/1/timestamp-ms", "1700000000005");
    assert_at(table, "snapshots/1/timestamp-ms", "1600000000000");
}
END_TEST

START_TEST(table_whose_times_are_ahead_still_takes_commits)
{
    g_autoptr(Metadata) table = new_table(2);

    commit_at(&table, 1800000000000, LIST(ADD_SNAPSHOT_AT(1, 1800000000000, ""), SET_MAIN(1)));
    commit(&table, APPEND(2));
    commit(&table, SET_MAIN(1));
    assert_at(table, "last-updated-ms", "1800000000000");
    assert_at(table, "snapshot-log/*/timestamp-ms", "[1800000000000,1800000000000,1800000000000]");
}
END_TEST

START_TEST(removal_takes_refs_statistics_and_the_log_up_to_the_gap)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(APPEND(1), SET_REF("moved", "branch", 1, "")));
    commit(&table, LIST(APPEND(2), STATISTICS(2, "a", ""), PARTITION_STATISTICS(2),
                        SET_REF("gone", "tag", 2, ""), SET_REF("moved", "branch", 2, "")));
    commit(&table, LIST(APPEND(3), STATISTICS(3, "b", "")));
    commit(&table, LIST(SET_REF("moved", "branch", 1, ""), REMOVE_SNAPSHOTS("2,2,99")));
    assert_at(table, "snapshots/*/snapshot-id", "[1,3]");
    assert_at(table, "snapshot-log/*/snapshot-id", "[3]");
    assert_at(table, "statistics/*/snapshot-id", "[3]");
    assert_at(table, "partition-statistics", "[]");
    assert_at(table, "refs/gone", NULL);
    assert_at(table, "refs/moved/snapshot-id", "1");

    commit(&table, REMOVE_SNAPSHOTS("3"));
    assert_at(table, "current-snapshot-id", "-1");
    assert_at(table, "snapshot-log", "[]");
}
END_TEST

START_TEST(refs_only_keeps_each_referenced_snapshot_once_and_the_whole_log)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, APPEND(7));
    commit(&table, APPEND(2));
    commit(&table, LIST(APPEND(3), SET_REF("a", "tag", 7, ""), SET_REF("b", "tag", 3, "")));

    g_autoptr(GBytes) json = metadata_json_refs_only(table);
    g_autoptr(Metadata) smaller = metadata_parse(METADATA_TABLE, json, NULL);
    assert_at(smaller, "snapshots/*/snapshot-id", "[7,3]");
    assert_at(smaller, "snapshot-log/*/snapshot-id", "[7,2,3]");
    ck_assert(json_equal(metadata_head(smaller), metadata_head(table)));
}
END_TEST

START_TEST(statistics_are_replaced_and_keys_are_not)
{
    g_autoptr(Metadata) table = new_table(3);

    commit(&table, LIST(STATISTICS(1, "old", ""), PARTITION_STATISTICS(1), ADD_KEY("k", "b2xk")));
    commit(&table, LIST(STATISTICS(1, "new", ""), ADD_KEY("k", "bmV3")));
    assert_at(table, "statistics/*/statistics-path", "['new']");
    assert_at(table, "encryption-keys/*/encrypted-key-metadata", "['b2xk']");

    commit(&table, LIST("{'action':'remove-statistics','snapshot-id':1}",
                        "{'action':'remove-partition-statistics','snapshot-id':1}",
                        "{'action':'remove-encryption-key','key-id':'k'}"));
    assert_at(table, "statistics", "[]");
    assert_at(table, "partition-statistics", "[]");
    assert_at(table, "encryption-keys", NULL);
}
END_TEST

static const Refusal bad_updates[] = {
    { ADD_SNAPSHOT(1, ""), ERR_VALIDATION, "Snapshot already exists for id: 1" },
    { ADD_SNAPSHOT(-1, ""), ERR_ILLEGAL_ARGUMENT, "means no snapshot" },
    { ADD_SNAPSHOT(2.0, ""), ERR_BAD_REQUEST, "snapshot-id" },
    { ADD_SNAPSHOT_AT(2, -1, ""), ERR_ILLEGAL_ARGUMENT, "timestamp-ms" },
    { ADD_SNAPSHOT(2, ",'sequence-number':-1"), ERR_ILLEGAL_ARGUMENT, "sequence-number" },
    { ADD_SNAPSHOT(2, ",'first-row-id':0"), ERR_ILLEGAL_ARGUMENT, "added-rows" },
    { ROWS(2, 0, -1), ERR_ILLEGAL_ARGUMENT, "added-rows" },
    { BARE_SNAPSHOT("'manifest-list':'m'"), ERR_BAD_REQUEST, "summary" },
    { BARE_SNAPSHOT("'manifest-list':'m','summary':{}"), ERR_BAD_REQUEST, "operation" },
    { BARE_SNAPSHOT("'manifest-list':'m','summary':{'operation':'merge'}"), ERR_ILLEGAL_ARGUMENT,
      "merge" },
    { BARE_SNAPSHOT("'manifest-list':'m','summary':{'operation':'append','n':1}"), ERR_BAD_REQUEST,
      "must be a string" },
    { BARE_SNAPSHOT("'manifests':[],'summary':{'operation':'append'}"), ERR_BAD_REQUEST,
      "manifest-list" },
    { SET_MAIN(2), ERR_VALIDATION, "Cannot set main to unknown snapshot: 2" },
    { LIST(REMOVE_SNAPSHOTS("1"), SET_MAIN(1)), ERR_VALIDATION, "unknown snapshot" },
    { SET_REF("main", "tag", 1, ""), ERR_VALIDATION, "must be a branch" },
    { SET_REF("r", "twig", 1, ""), ERR_ILLEGAL_ARGUMENT, "ref type" },
    { SET_REF("r", "tag", 1, ",'min-snapshots-to-keep':1"), ERR_ILLEGAL_ARGUMENT, "Tags" },
    { SET_REF("r", "tag", 1, ",'max-ref-age-ms':0"), ERR_ILLEGAL_ARGUMENT, "max-ref-age-ms" },
    { SET_REF("r", "branch", 1, ",'max-snapshot-age-ms':0"), ERR_ILLEGAL_ARGUMENT, "age-ms" },
    { SET_REF("r", "branch", 1, ",'min-snapshots-to-keep':4294967297"), ERR_BAD_REQUEST,
      "32 bits" },
    { REMOVE_SNAPSHOTS("'1'"), ERR_BAD_REQUEST, "integers" },
    { STATISTICS(1, "p", "{'type':'t','snapshot-id':1,'sequence-number':0}"), ERR_BAD_REQUEST,
      "fields" },
    { ADD_KEY("k", "not base64"), ERR_ILLEGAL_ARGUMENT, "base64" },
};

START_TEST(snapshot_or_ref_that_a_reader_would_refuse_is_not_stored)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, APPEND(1));
    assert_refused(table, &bad_updates[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, adding_a_snapshot_moves_no_ref_and_stores_no_null);
    tcase_add_test(tests, late_writer_gets_a_conflict_and_sequence_numbers_never_go_down);
    tcase_add_test(tests, version_1_has_no_sequence_numbers);
    tcase_add_test(tests, no_row_id_is_handed_out_twice);
    tcase_add_test(tests, log_has_a_new_snapshot_at_its_own_time_and_a_rollback_at_the_present);
    tcase_add_test(tests, fast_clock_is_refused_beyond_a_minute);
    tcase_add_test(tests, slow_writer_is_logged_at_the_time_of_its_commit);
    tcase_add_test(tests, table_whose_times_are_ahead_still_takes_commits);
    tcase_add_test(tests, removal_takes_refs_statistics_and_the_log_up_to_the_gap);
    tcase_add_test(tests, refs_only_keeps_each_referenced_snapshot_once_and_the_whole_log);
    tcase_add_test(tests, statistics_are_replaced_and_keys_are_not);
    add_table_test(tests, snapshot_or_ref_that_a_reader_would_refuse_is_not_stored, bad_updates);
}
