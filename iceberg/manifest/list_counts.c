#include "iceberg/manifest/list_counts.h"

/*
 * Delete manifests come last in a list, so a cut may take only them. The total proves that only
 * before version 3, for the reason given at manifest_list_check_totals().
 */
static bool check_delete_count(const GPtrArray *manifests, const json_t *snapshot, GError **error)
{
    const char *key =
        json_object_get(snapshot, "first-row-id") ? "added-delete-files" : "total-delete-files";
    const char *text = json_get_string(json_object_get(snapshot, "summary"), key);
    int64_t expected = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    int64_t listed = 0;

    for (guint i = 0; i < manifests->len; i++) {
        const ManifestFile *manifest = manifests->pdata[i];

        if (manifest->content == MANIFEST_DELETES)
            listed += manifest->files[ENTRY_ADDED] + manifest->files[ENTRY_EXISTING];
    }
    return listed >= expected ||
           fail(error, ERR_CORRUPT,
                "Manifest list holds %" PRId64 " delete files, but its snapshot has %s %" PRId64,
                listed, key, expected);
}

static char *id_key(const json_t *snapshot, const char *member)
{
    return g_strdup_printf("%" PRId64, json_get_int(snapshot, member));
}

/*
 * Totals are optional. Without them, a list still holds the files that its snapshot added, and
 * after an append those of the parent too. An empty append must say that it is empty.
 */
static bool check_without_total(const GPtrArray *manifests, const json_t *snapshot,
                                json_t *data_files, GError **error)
{
    const json_t *summary = json_object_get(snapshot, "summary");
    int64_t listed = manifest_list_data_files(manifests);
    if (!summary || json_object_get(summary, "total-data-files") || listed == MANIFEST_NONE)
        return true;

    g_autofree char *id = id_key(snapshot, "snapshot-id");
    g_autofree char *parent = id_key(snapshot, "parent-snapshot-id");
    const char *added = json_get_string(summary, "added-data-files");
    int64_t least = added ? CLAMP(g_ascii_strtoll(added, NULL, 10), 0, INT32_MAX) : 0;
    if (g_strcmp0(json_get_string(summary, "operation"), "append") == 0)
        least = MAX(least + json_get_int(data_files, parent), !added);
    json_object_set_new(data_files, id, json_integer(listed));
    return listed >= least || fail(error, ERR_CORRUPT,
                                   "Manifest list holds %" PRId64
                                   " data files, but its snapshot has at least %" PRId64,
                                   listed, least);
}

bool list_counts_check(const GPtrArray *manifests, const json_t *snapshot, json_t *data_files,
                       GError **error)
{
    return manifest_list_check_totals(manifests, snapshot, error) &&
           check_without_total(manifests, snapshot, data_files, error) &&
           check_delete_count(manifests, snapshot, error);
}
