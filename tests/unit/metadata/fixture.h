/* Tables and views to test on. JSON in these tests is written with ' for ". */
#pragma once

#include "iceberg/metadata/change.h"
#include "tests/unit/harness.h"

#define NOW INT64_C(1700000000000)
#define UUID "9c12d441-03fe-4693-9a96-a0705ddf69c1"
#define LOCATION "s3://lake/t"
#define BASE_FILE LOCATION "/metadata/base.metadata.json"

/* Joins two to six strings with commas. */
#define LIST(...) SEVENTH(__VA_ARGS__, LIST6, LIST5, LIST4, LIST3, LIST2, 0)(__VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, g, ...) g
#define LIST2(a, b) a "," b
#define LIST3(a, ...) a "," LIST2(__VA_ARGS__)
#define LIST4(a, ...) a "," LIST3(__VA_ARGS__)
#define LIST5(a, ...) a "," LIST4(__VA_ARGS__)
#define LIST6(a, ...) a "," LIST5(__VA_ARGS__)

#define COLUMN(id, name, type) "{'id':" #id ",'name':'" name "','required':false,'type':" type "}"
#define STRUCT(fields) "{'type':'struct','fields':[" fields "]}"
#define COLUMNS                                                                                    \
    COLUMN(1, "n", "'long'") "," COLUMN(2, "at", "'timestamp'") "," COLUMN(3, "s", "'string'")
#define PARTITION(name, transform, source)                                                         \
    "{'name':'" name "','transform':'" transform "','source-id':" #source "}"
#define SORT(transform, source)                                                                    \
    "{'transform':'" transform "','source-id':" #source                                            \
    ",'direction':'asc','null-order':'nulls-first'}"

/* `members` is empty, or more members, each after a comma. */
#define SNAPSHOT(id, time, members)                                                                \
    "{'snapshot-id':" #id ",'timestamp-ms':" #time ",'summary':{'operation':'append'},"            \
    "'manifest-list':'" LOCATION "/" #id ".avro'" members "}"
#define ADD_SNAPSHOT_AT(id, time, members)                                                         \
    "{'action':'add-snapshot','snapshot':" SNAPSHOT(id, time, members) "}"
#define ADD_SNAPSHOT(id, members) ADD_SNAPSHOT_AT(id, 1700000000000, members)
#define SET_REF(name, type, id, members)                                                           \
    "{'action':'set-snapshot-ref','ref-name':'" name "','type':'" type                             \
    "','snapshot-id':" #id members "}"
#define SET_MAIN(id) SET_REF("main", "branch", id, "")
#define APPEND(id) ADD_SNAPSHOT(id, "") "," SET_MAIN(id)
#define REMOVE_SNAPSHOTS(ids) "{'action':'remove-snapshots','snapshot-ids':[" ids "]}"
#define ADD_SCHEMA(fields) "{'action':'add-schema','schema':" STRUCT(fields) "}"
#define USE_SCHEMA(id) "{'action':'set-current-schema','schema-id':" #id "}"
#define ADD_SPEC(fields) "{'action':'add-spec','spec':{'spec-id':77,'fields':[" fields "]}}"
#define USE_SPEC(id) "{'action':'set-default-spec','spec-id':" #id "}"
#define ADD_ORDER(fields)                                                                          \
    "{'action':'add-sort-order','sort-order':{'order-id':77,'fields':[" fields "]}}"
#define USE_ORDER(id) "{'action':'set-default-sort-order','sort-order-id':" #id "}"
#define UPGRADE(version) "{'action':'upgrade-format-version','format-version':" #version "}"
#define SET_PROPERTIES(members) "{'action':'set-properties','updates':{" members "}}"

/* A row in a table of inputs that must be refused. */
typedef struct {
    const char *input;
    ErrorCode code;
    const char *message;
} Refusal;

json_t *json_of(const char *text);
Metadata *parse(MetadataKind kind, const char *text, GError **error);

/* The request's `properties` become the catalog's. */
Metadata *create(MetadataKind kind, const char *request, GError **error);

/* An empty table with COLUMNS. */
Metadata *new_table(int format_version);

/* `changes` is an array of commit requests; `updates` is the inside of one request's array. */
Metadata *apply_changes(const Metadata *base, const char *changes, int64_t now_ms, GError **error);
Metadata *apply(const Metadata *base, const char *updates, int64_t now_ms, GError **error);

/* Replaces `*metadata` by the result, which must read back the same. */
void commit_at(Metadata **metadata, int64_t now_ms, const char *updates);
void commit(Metadata **metadata, const char *updates);

void assert_refused(const Metadata *base, const Refusal *refusal);

/* That a fresh parse of the document gives the same head, snapshots and previous files. */
void assert_reads_back(MetadataKind kind, const Metadata *metadata);

/*
 * That the document has this value at a path such as "schemas/0/fields". A * step gives an array
 * of the rest of the path in each element. NULL expects nothing to be there.
 */
void assert_at(const Metadata *metadata, const char *path, const char *expected);

#define add_table_test(tests, test, rows) tcase_add_loop_test(tests, test, 0, G_N_ELEMENTS(rows))
