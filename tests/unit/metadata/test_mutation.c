/* Every value in a valid request or document is removed, and replaced by values of each type. */
#include "tests/unit/metadata/fixture.h"

#define STRANGERS "[null,true,-1,0,2147483647,9223372036854775807,1.5,'','x',[],[null],{}]"

#define NESTED                                                                                     \
    "{'type':'map','key-id':5,'key':'uuid','value-id':6,'value-required':true,'value':{'type':'"   \
    "list','element-id':7,'element-required':false,'element':'int'}}"
#define SCHEMA                                                                                     \
    "{'action':'add-schema','schema':{'type':'struct','identifier-field-ids':[1],'fields':[{'id':" \
    "1,'name':'n','required':true,'type':'date','doc':'d','write-default':'2020-01-01'}," COLUMN(  \
        4, "m", NESTED) "]}}"
#define LAYOUT                                                                                     \
    LIST(SCHEMA, USE_SCHEMA(-1), ADD_SPEC(PARTITION("p", "day", 1)), USE_SPEC(-1),                 \
         ADD_ORDER(SORT("bucket[2]", 1)), USE_ORDER(-1))
#define HISTORY                                                                                    \
    LIST(ADD_SNAPSHOT(1, ",'sequence-number':0,'first-row-id':0,'added-rows':1"),                  \
         SET_REF("main", "branch", 1, ",'max-ref-age-ms':1"),                                      \
         "{'action':'set-statistics','statistics':{'snapshot-id':1,'statistics-path':'p','file-"   \
         "size-in-bytes':9,'file-footer-size-in-bytes':4,'blob-metadata':[{'type':'t','snapshot-"  \
         "id':1,'sequence-number':0,'fields':[1]}]}}",                                             \
         "{'action':'add-encryption-key','encryption-key':{'key-id':'k','encrypted-key-metadata':" \
         "''}}")
#define VERSION(sql)                                                                               \
    "{'version-id':1,'schema-id':0,'timestamp-ms':1,'summary':{'a':'b'},'default-catalog':'c','"   \
    "default-namespace':['db'],'representations':[{'type':'sql','dialect':'d','sql':'" sql "'}]}"

static const struct {
    int table_version; /* 0 for a view */
    const char *updates;
} scenes[] = {
    { 1, LIST(LAYOUT, HISTORY) },
    { 3, LIST(LAYOUT, HISTORY) },
    { 0, LIST(SCHEMA, "{'action':'add-view-version','view-version':" VERSION("new") "}",
              "{'action':'set-current-view-version','view-version-id':-1}") },
};

typedef struct {
    MetadataKind kind;
    Metadata *base;
    json_t *changes;
    json_t *document; /* what the changes make of the base */
    int accepted;
    int refused;
} Scene;

typedef void Try(Scene *scene);

static void scene_clear(Scene *scene)
{
    metadata_unref(scene->base);
    json_decref(scene->changes);
    json_decref(scene->document);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static Scene scene_new(int index)
{
    int version = scenes[index].table_version;
    g_autofree char *changes = g_strdup_printf("[{'updates':[%s]}]", scenes[index].updates);
    Scene scene = { .kind = version ? METADATA_TABLE : METADATA_VIEW, .changes = json_of(changes) };

    scene.base = version
                     ? new_table(version)
                     : create(METADATA_VIEW,
                              "{'schema':" STRUCT("") ",'view-version':" VERSION("old") "}", NULL);
    g_autoptr(Metadata) result = metadata_apply(scene.base, BASE_FILE, scene.changes, NOW, NULL);
    ck_assert(result);
    scene.document = json_parse_bytes(metadata_json(result), NULL);
    return scene;
}

static void mutate(Scene *scene, json_t *value, Try *try);

static void mutate_member(Scene *scene, json_t *object, const char *key, Try *try)
{
    g_autoptr(json_t) strangers = json_of(STRANGERS);
    g_autoptr(json_t) original = json_incref(json_object_get(object, key));
    size_t index;
    json_t *stranger;

    json_object_del(object, key);
    try(scene);
    json_array_foreach (strangers, index, stranger) {
        json_object_set(object, key, stranger);
        try(scene);
    }
    json_object_set(object, key, original);
    mutate(scene, original, try);
}

static void mutate(Scene *scene, json_t *value, Try *try)
{
    g_autoptr(json_t) members = json_copy(value);
    const char *key;
    size_t index;
    json_t *child;

    json_object_foreach (members, key, child)
        mutate_member(scene, value, key, try);
    json_array_foreach (value, index, child)
        mutate(scene, child, try);
}

static void try_changes_on(Scene *scene, const Metadata *base, const json_t *changes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) result = metadata_apply(base, BASE_FILE, changes, NOW, &error);

    ck_assert(!result != !error);
    if (result)
        assert_reads_back(scene->kind, result);
    scene->accepted += result != NULL;
    scene->refused += result == NULL;
}

static void try_request(Scene *scene)
{
    try_changes_on(scene, scene->base, scene->changes);
}

static void try_document(Scene *scene)
{
    g_autofree char *text = json_text(scene->document);
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) base = parse(scene->kind, text, &error);
    g_autoptr(json_t) changes =
        json_of(scene->kind == METADATA_VIEW
                    ? "[{'updates':[" ADD_SCHEMA(COLUMNS) "]}]"
                    : "[{'updates':[" LIST(REMOVE_SNAPSHOTS("1"), LAYOUT,
                                           ADD_SPEC(PARTITION("q", "year", 1)), HISTORY) "]}]");

    if (base) {
        try_changes_on(scene, base, changes);
    } else {
        assert_error(&error, ERR_CORRUPT, "Invalid");
        scene->refused++;
    }
}

START_TEST(mutated_request_is_refused_or_gives_a_valid_document)
{
    g_auto(Scene) scene = scene_new(_i);

    mutate(&scene, scene.changes, try_request);
    ck_assert(scene.accepted > 0 && scene.refused > scene.accepted);
}
END_TEST

START_TEST(mutated_document_is_corrupt_or_stays_valid_through_a_commit)
{
    g_auto(Scene) scene = scene_new(_i);

    mutate(&scene, scene.document, try_document);
    ck_assert(scene.accepted > 0 && scene.refused > scene.accepted);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, mutated_request_is_refused_or_gives_a_valid_document, scenes);
    add_table_test(tests, mutated_document_is_corrupt_or_stays_valid_through_a_commit, scenes);
}
