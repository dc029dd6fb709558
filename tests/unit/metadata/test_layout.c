#include "tests/unit/metadata/fixture.h"

#define NUMBERED(name, transform, source, id)                                                      \
    "{'name':'" name "','transform':'" transform "','source-id':" #source ",'field-id':" #id "}"
#define USE_COLUMNS(fields) ADD_SCHEMA(fields) "," USE_SCHEMA(-1)
#define BY_DAY PARTITION("d", "day", 2)
#define TAGS                                                                                       \
    COLUMN(4, "tags", "{'type':'list','element-id':5,'element-required':true,'element':'int'}")

START_TEST(spec_is_reused_whatever_its_field_ids)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(ADD_SPEC(NUMBERED("d", "DAY", 2, 1005)), USE_SPEC(-1)));
    commit(&table, USE_SPEC(0));
    commit(&table, LIST(ADD_SPEC(NUMBERED("d", "day", 2, 1009)), USE_SPEC(-1)));
    assert_at(table, "partition-specs/*/fields", "[[],[" NUMBERED("d", "day", 2, 1005) "]]");
    assert_at(table, "default-spec-id", "1");
    assert_at(table, "last-partition-id", "1005");

    commit(&table, LIST(USE_SPEC(0), "{'action':'remove-partition-specs','spec-ids':[1,9]}"));
    assert_at(table, "partition-specs/*/spec-id", "[0]");
    assert_at(table, "last-partition-id", "1005");
}
END_TEST

START_TEST(missing_field_id_never_takes_the_id_of_another_field)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, ADD_SPEC(BY_DAY));
    commit(&table, ADD_SPEC(LIST(PARTITION("n", "identity", 1), BY_DAY, PARTITION("e", "day", 2))));
    assert_at(table, "partition-specs/2/fields/*/field-id", "[1001,1000,1002]");
}
END_TEST

START_TEST(version_1_numbers_partition_fields_by_position)
{
    g_autoptr(Metadata) table = new_table(1);

    commit(&table, ADD_SPEC(BY_DAY));
    commit(&table, LIST(ADD_SPEC(PARTITION("n", "identity", 1)), USE_SPEC(-1)));
    assert_at(table, "partition-spec", "[" NUMBERED("n", "identity", 1, 1000) "]");
    assert_refused(table, &(Refusal){ ADD_SPEC(NUMBERED("s", "identity", 3, 1001)), ERR_VALIDATION,
                                      "sequential IDs" });
}
END_TEST

START_TEST(only_the_default_spec_and_order_need_their_columns)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(ADD_SPEC(BY_DAY), ADD_ORDER(SORT("hour", 2))));
    commit(&table, LIST(USE_COLUMNS(COLUMN(1, "n", "'long'")), ADD_SPEC(PARTITION("d", "void", 2)),
                        USE_SPEC(-1)));
    assert_refused(table, &(Refusal){ USE_SPEC(1), ERR_VALIDATION, "Cannot find source column" });
    assert_refused(table, &(Refusal){ USE_ORDER(1), ERR_VALIDATION, "Cannot find source column" });
}
END_TEST

START_TEST(unsorted_is_always_order_0)
{
    g_autoptr(Metadata) table = new_table(2);

    commit(&table, LIST(ADD_ORDER(SORT("identity", 1)), ADD_ORDER(SORT("bucket[2]", 1)),
                        ADD_ORDER(SORT("IDENTITY", 1)), USE_ORDER(-1)));
    assert_at(table, "default-sort-order-id", "1");
    commit(&table, LIST(ADD_ORDER(""), USE_ORDER(-1)));
    assert_at(table, "default-sort-order-id", "0");
    assert_at(table, "sort-orders/*/order-id", "[0,1,2]");
}
END_TEST

static const Refusal bad_layouts[] = {
    { ADD_SPEC(PARTITION("p", "day", 1)), ERR_VALIDATION, "Invalid source type long" },
    { ADD_SPEC(PARTITION("p", "truncate[2]", 2)), ERR_VALIDATION, "Invalid source type" },
    { ADD_SPEC(PARTITION("p", "identity", 9)), ERR_VALIDATION, "Cannot find source column" },
    { ADD_SPEC(PARTITION("p", "bucket[0]", 1)), ERR_ILLEGAL_ARGUMENT, "width" },
    { ADD_SPEC(PARTITION("p", "bucket[2147483648]", 1)), ERR_ILLEGAL_ARGUMENT, "width" },
    { ADD_SPEC(PARTITION("p", "bucket", 1)), ERR_ILLEGAL_ARGUMENT, "width" },
    { ADD_SPEC(PARTITION("p", "zorder", 1)), ERR_ILLEGAL_ARGUMENT, "Unknown transform" },
    { ADD_SPEC(PARTITION("p", "day[1]", 2)), ERR_ILLEGAL_ARGUMENT, "Unknown transform" },
    { ADD_SPEC(PARTITION("", "identity", 1)), ERR_ILLEGAL_ARGUMENT, "empty partition name" },
    { ADD_SPEC(PARTITION("s", "identity", 1)), ERR_ILLEGAL_ARGUMENT, "different field" },
    { ADD_SPEC(LIST(BY_DAY, PARTITION("d", "hour", 2))), ERR_ILLEGAL_ARGUMENT, "more than once" },
    { ADD_SPEC(LIST(NUMBERED("a", "day", 2, 1000), NUMBERED("b", "hour", 2, 1000))),
      ERR_ILLEGAL_ARGUMENT, "id more than once" },
    { ADD_SPEC(LIST(BY_DAY, NUMBERED("b", "hour", 2, 1000))), ERR_ILLEGAL_ARGUMENT, "missing" },
    { LIST(ADD_SPEC(NUMBERED("a", "hour", 2, 2147483647)), ADD_SPEC(BY_DAY)), ERR_ILLEGAL_ARGUMENT,
      "no field-id is left" },
    { LIST(USE_COLUMNS(TAGS), ADD_SPEC(PARTITION("p", "identity", 4))), ERR_VALIDATION,
      "non-primitive" },
    { LIST(USE_COLUMNS(TAGS), ADD_SPEC(PARTITION("p", "identity", 5))), ERR_VALIDATION, "parent" },
    /* Java binds older specs too, and would fail to load these two tables. */
    { LIST(ADD_SPEC(BY_DAY), USE_COLUMNS(LIST(COLUMNS, COLUMN(4, "d", "'int'")))),
      ERR_ILLEGAL_ARGUMENT, "different field" },
    { LIST(ADD_SPEC(BY_DAY), USE_COLUMNS(COLUMN(2, "at", "'string'"))), ERR_VALIDATION,
      "Invalid source type string" },
    { USE_SPEC(3), ERR_ILLEGAL_ARGUMENT, "default-spec-id=3" },
    { USE_SPEC(-1), ERR_VALIDATION, "no spec has been added" },
    { "{'action':'remove-partition-specs','spec-ids':[0]}", ERR_ILLEGAL_ARGUMENT, "default" },
    { ADD_ORDER(SORT("hour", 3)), ERR_VALIDATION, "Invalid source type string" },
    { ADD_ORDER(SORT("zorder", 3)), ERR_ILLEGAL_ARGUMENT, "Unknown transform" },
    { ADD_ORDER("{'transform':'day','source-id':2,'direction':'up','null-order':'nulls-last'}"),
      ERR_ILLEGAL_ARGUMENT, "Invalid direction" },
    { ADD_ORDER("{'transform':'day','source-id':2,'direction':'asc','null-order':'last'}"),
      ERR_ILLEGAL_ARGUMENT, "Invalid null-order" },
    { USE_ORDER(3), ERR_ILLEGAL_ARGUMENT, "default-sort-order-id=3" },
};

START_TEST(layout_that_does_not_fit_the_schema_is_not_stored)
{
    g_autoptr(Metadata) table = new_table(2);

    assert_refused(table, &bad_layouts[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, spec_is_reused_whatever_its_field_ids);
    tcase_add_test(tests, missing_field_id_never_takes_the_id_of_another_field);
    tcase_add_test(tests, version_1_numbers_partition_fields_by_position);
    tcase_add_test(tests, only_the_default_spec_and_order_need_their_columns);
    tcase_add_test(tests, unsorted_is_always_order_0);
    add_table_test(tests, layout_that_does_not_fit_the_schema_is_not_stored, bad_layouts);
}
