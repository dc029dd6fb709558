#include "tests/fuzz/history.h"

#include "iceberg/metadata/change.h"
#include "iceberg/metadata/resend.h"
#include "tests/fuzz/fuzz.h"

#define NOW_MS 1700000000000

void history_seeds(GPtrArray *seeds)
{
    g_autoptr(GBytes) file = seed_file("tests/fuzz/seeds/table.json");
    g_autoptr(json_t) table = json_parse_bytes(file, NULL);
    json_t *properties = NULL;
    json_t *first_snapshot = NULL;

    json_unpack(table, "{s{so} s[[{s[{so}]}]]}", "create", "properties", &properties, "commits",
                "updates", "snapshot", &first_snapshot);
    for (int version = 1; version <= 3; version++) {
        json_object_set_new(properties, "format-version", json_sprintf("%d", version));
        json_object_set_new(first_snapshot, "sequence-number", json_integer(version > 1));
        char *text = json_text(table);
        g_ptr_array_add(seeds, g_bytes_new_take(text, strlen(text)));
    }
    g_ptr_array_add(seeds, seed_file("tests/fuzz/seeds/staged.json"));
    g_ptr_array_add(seeds, seed_file("tests/fuzz/seeds/view.json"));
}

void assert_readable(MetadataKind kind, GBytes *document)
{
    g_autoptr(GError) error = NULL;
    Metadata *metadata = metadata_parse(kind, document, &error);

    g_assert_no_error(error);
    metadata_unref(metadata);
}

/* Passes `next` through. Whatever a commit gives is stored, so it must be readable. */
static Metadata *checked(MetadataKind kind, Metadata *next, const GError *refusal,
                         GPtrArray *documents)
{
    if (!next) {
        g_assert_true(error_is(refusal, ERR_BAD_REQUEST) ||
                      error_is(refusal, ERR_ILLEGAL_ARGUMENT) ||
                      error_is(refusal, ERR_VALIDATION) || error_is(refusal, ERR_COMMIT_CONFLICT) ||
                      error_is(refusal, ERR_UNSUPPORTED));
        return NULL;
    }
    assert_readable(kind, metadata_json(next));
    g_ptr_array_add(documents, g_bytes_ref(metadata_json(next)));
    return next;
}

static Metadata *create(MetadataKind kind, const json_t *request, GPtrArray *documents)
{
    g_autoptr(json_t) properties = member_properties(request, "properties", OPTIONAL, NULL);
    Creation creation = { "00000000-0000-4000-8000-000000000001", "s3://bucket/t", properties,
                          NOW_MS };
    g_autoptr(GError) error = NULL;

    if (!properties)
        return NULL;
    Metadata *first = metadata_create(kind, request, &creation, &error);
    return checked(kind, first, error, documents);
}

static Metadata *commit(MetadataKind kind, const Metadata *base, const json_t *changes,
                        GPtrArray *documents)
{
    g_autoptr(GError) error = NULL;
    size_t index;
    json_t *change;

    /* The catalog makes the array, and gets no further with a change of the wrong shape. */
    if (json_array_size(changes) == 0)
        return NULL;
    json_array_foreach (changes, index, change)
        if (!change_check_shape(kind, change, NULL))
            return NULL;
    if (base)
        changes_resend(base, changes);

    Metadata *next =
        metadata_apply(base, base ? "s3://bucket/t/m.json" : NULL, changes, NOW_MS, &error);
    return checked(kind, next, error, documents);
}

bool history_play(GBytes *history, GPtrArray *documents)
{
    g_autoptr(json_t) json = json_parse_bytes(history, NULL);
    MetadataKind kind =
        json_is_true(json_object_get(json, "view")) ? METADATA_VIEW : METADATA_TABLE;
    const json_t *request = json_object_get(json, "create");
    g_autoptr(Metadata) state = request ? create(kind, request, documents) : NULL;
    bool accepted = true;
    size_t index;
    json_t *changes;

    if (!state && (request || kind == METADATA_VIEW))
        return false;
    json_array_foreach (json_object_get(json, "commits"), index, changes) {
        Metadata *next = commit(kind, state, changes, documents);

        accepted = accepted && next;
        if (next) {
            g_clear_pointer(&state, metadata_unref);
            state = next;
        }
    }
    return accepted && state;
}
