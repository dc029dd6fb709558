#include "catalog/reachable.h"

#include "iceberg/manifest/manifest_reader.h"

#define MAX_STORED_BYTES ((size_t)1024 * 1024 * 1024)
#define BATCH_FILES 1000

/* A path that is no location names nothing that we could reach. */
static bool visit_paths(const Walk *walk, const GPtrArray *paths, GError **error)
{
    for (guint next = 0; next < paths->len;) {
        g_autoptr(GPtrArray) files = locations_new();

        while (next < paths->len && files->len < BATCH_FILES) {
            Location *file = location_parse_file(paths->pdata[next++], NULL);
            if (file)
                g_ptr_array_add(files, file);
        }
        if (!walk->visit(files, walk->context, error))
            return false;
    }
    return true;
}

static bool visit_path(const Walk *walk, const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    g_ptr_array_add(paths, (char *)path);
    return visit_paths(walk, paths, error);
}

static GBytes *read_path(const Walk *walk, const char *path, GError **error)
{
    g_autoptr(Location) file = location_parse_file(path, NULL);

    if (!file || !storage_reaches(walk->storage, file))
        return fail_null(error, ERR_NOT_FOUND, "it is outside the table's locations");
    return storage_read(walk->storage, file, MAX_STORED_BYTES, error);
}

/* A store that fails or refuses may stop doing so; that is never taken for a fault of the file. */
static bool forgive(const Walk *walk, const char *path, GError **error)
{
    bool lasting = error_is(*error, ERR_NOT_FOUND) || error_is(*error, ERR_CORRUPT) ||
                   error_is(*error, ERR_TOO_LARGE) || error_is(*error, ERR_UNSUPPORTED);

    if (!walk->skip_unreadable || !lasting) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    g_clear_error(error);

    return true;
}

static bool collect_path(const ManifestEntry *entry, void *paths, GError **error)
{
    g_ptr_array_add(paths, g_strdup(entry->path));
    return true;
}

/* `seen` is the set of manifests already walked, which snapshots mostly share. */
static bool walk_manifest(const Walk *walk, const char *path, const ManifestFile *listed,
                          json_t *seen, GError **error)
{
    g_autofree char *key = g_utf8_make_valid(path, -1);
    if (json_object_get(seen, key))
        return true;
    json_object_set_new(seen, key, json_true());

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GBytes) bytes = read_path(walk, path, error);
    if (!bytes || !manifest_read(bytes, listed, collect_path, paths, error))
        return forgive(walk, path, error) && visit_path(walk, path, error);
    return visit_paths(walk, paths, error) && visit_path(walk, path, error);
}

static bool walk_snapshot(const Walk *walk, const json_t *snapshot, json_t *seen, GError **error)
{
    const char *list = json_get_string(snapshot, "manifest-list");
    size_t index;
    json_t *named;

    json_array_foreach (json_object_get(snapshot, "manifests"), index, named)
        if (json_is_string(named) &&
            !walk_manifest(walk, json_string_value(named), NULL, seen, error))
            return false;
    if (!list)
        return true;

    g_autoptr(GBytes) bytes = read_path(walk, list, error);
    g_autoptr(GPtrArray) manifests = bytes ? manifest_list_read(bytes, error) : NULL;
    if ((!manifests || !manifest_list_check_totals(manifests, snapshot, error)) &&
        !forgive(walk, list, error))
        return false;
    for (guint i = 0; manifests && i < manifests->len; i++) {
        const ManifestFile *manifest = manifests->pdata[i];

        if (!walk_manifest(walk, manifest->path, manifest, seen, error))
            return false;
    }
    return visit_path(walk, list, error);
}

static bool walk_content(const Walk *walk, const Metadata *metadata, GError **error)
{
    g_autoptr(json_t) seen = json_object();

    for (size_t i = 0; i < metadata_snapshot_count(metadata); i++) {
        g_autoptr(json_t) snapshot = metadata_snapshot_at(metadata, i);
        if (!walk_snapshot(walk, snapshot, seen, error))
            return false;
    }

    g_autoptr(GPtrArray) statistics = statistics_paths(metadata);
    return visit_paths(walk, statistics, error);
}

GPtrArray *statistics_paths(const Metadata *metadata)
{
    static const char *const lists[] = { "statistics", "partition-statistics" };
    GPtrArray *paths = g_ptr_array_new();
    size_t index;
    json_t *entry;

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_array_foreach (json_object_get(metadata_head(metadata), lists[i]), index, entry)
            if (json_get_string(entry, "statistics-path"))
                g_ptr_array_add(paths, (char *)json_get_string(entry, "statistics-path"));
    return paths;
}

bool walk_reachable(const Walk *walk, const Metadata *metadata, const char *file, GError **error)
{
    g_autoptr(GPtrArray) previous = metadata_previous_files(metadata);

    return (walk->reach == REACH_METADATA_FILES || walk_content(walk, metadata, error)) &&
           visit_paths(walk, previous, error) && visit_path(walk, file, error);
}
