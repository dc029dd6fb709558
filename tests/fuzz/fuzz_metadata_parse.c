/* Metadata files of any writer. One that is accepted must also survive being used. */
#include "iceberg/metadata/change.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/history.h"

static void use_table(const Metadata *metadata)
{
    g_autoptr(GBytes) refs_only = metadata_json_refs_only(metadata);
    g_autoptr(json_t) json = json_parse_bytes(refs_only, NULL);

    g_assert_nonnull(json);
    g_ptr_array_unref(metadata_previous_files(metadata));
    for (size_t i = 0; i < metadata_snapshot_count(metadata); i++) {
        g_autoptr(json_t) snapshot = metadata_snapshot_at(metadata, i);
        g_autoptr(json_t) found =
            metadata_snapshot_by_id(metadata, json_get_int(snapshot, "snapshot-id"));

        g_assert_true(json_equal(snapshot, found));
    }
}

static void commit(MetadataKind kind, const Metadata *metadata, const char *update)
{
    g_autoptr(json_t) changes =
        json_pack("[{s[] s[o]}]", "requirements", "updates", json_loads(update, 0, NULL));
    g_autoptr(Metadata) next =
        metadata_apply(metadata, "s3://bucket/t/m.json", changes, 1700000000000, NULL);

    if (next)
        assert_readable(kind, metadata_json(next));
}

static bool parse_as(MetadataKind kind, GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) metadata = metadata_parse(kind, input, &error);

    if (!metadata) {
        expect_file_error(error);
        return false;
    }
    assert_readable(kind, metadata_json(metadata));
    commit(kind, metadata, "{\"action\": \"set-properties\", \"updates\": {\"a\": \"b\"}}");
    if (kind == METADATA_TABLE) {
        use_table(metadata);
        commit(kind, metadata, "{\"action\": \"remove-snapshots\", \"snapshot-ids\": [1]}");
        commit(kind, metadata, "{\"action\": \"upgrade-format-version\", \"format-version\": 3}");
    }
    return true;
}

bool fuzz_input(GBytes *input)
{
    return parse_as(METADATA_TABLE, input) || parse_as(METADATA_VIEW, input);
}

void fuzz_seeds(GPtrArray *seeds)
{
    g_autoptr(GPtrArray) histories = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    history_seeds(histories);
    for (guint i = 0; i < histories->len; i++)
        history_play(histories->pdata[i], seeds);
}
