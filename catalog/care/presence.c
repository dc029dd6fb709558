#include "catalog/care/presence.h"

#include "catalog/deletion/path_set.h"
#include "catalog/reachable.h"

typedef struct {
    const Storage *storage;
    PathSet *listed;
    PathSet *counted;
    FileCheck *check;
} Search;

static bool note_listed(const StoredFile *file, void *listed, GError **error)
{
    path_set_add(listed, file->location->text);
    return true;
}

/* An object store lists a thousand files in the time that it takes to ask for one. */
static bool list_objects(const Search *search, const GPtrArray *folders, GError **error)
{
    for (guint i = 0; i < folders->len; i++)
        if (!location_is_local(folders->pdata[i]) &&
            !storage_list(search->storage, folders->pdata[i], note_listed, search->listed, error))
            return false;
    return true;
}

static bool look_for(const ReachedFile *reached, void *context, GError **error)
{
    const Search *search = context;
    /* Readers do without statistics. */
    if (reached->role == ROLE_STATISTICS || !path_set_add(search->counted, reached->path))
        return true;

    g_autoptr(Location) file = location_parse_file(reached->path, NULL);
    if (!file || !storage_reaches(search->storage, file)) {
        search->check->elsewhere++;
        return true;
    }
    search->check->found++;
    if (path_set_has(search->listed, file->text))
        return true;

    g_autoptr(GBytes) first = storage_read_range(search->storage, file, 0, 1, error);
    return first != NULL;
}

static bool look_below_refs(Search *search, const Metadata *metadata, GError **error)
{
    g_autoptr(json_t) heads = json_array();
    const char *name;
    json_t *ref;

    json_object_foreach (json_object_get(metadata_head(metadata), "refs"), name, ref)
        json_array_append_new(heads, json_integer(json_get_int(ref, "snapshot-id")));

    g_autoptr(json_t) excerpt = snapshots_excerpt(metadata, heads);
    return walk_excerpt(&(Walk){ search->storage, WALK_PAST_FOREIGN, look_for, search }, excerpt,
                        error);
}

/* To read them all would take time that grows with the square of the table's history. */
static bool look_for_lists(Search *search, const Metadata *metadata, GError **error)
{
    for (size_t i = 0; i < metadata_snapshot_count(metadata); i++) {
        g_autoptr(json_t) snapshot = metadata_snapshot_at(metadata, i);
        const ReachedFile list = { json_get_string(snapshot, "manifest-list"), ROLE_MANIFEST_LIST };

        if (list.path && !look_for(&list, search, error))
            return false;
    }
    return true;
}

bool presence_check(const Warehouse *warehouse, const Entity *table, const Metadata *metadata,
                    FileCheck *check, GError **error)
{
    g_autoptr(GPtrArray) folders = warehouse_allowed_claims(warehouse, table->claims);
    g_autoptr(Storage) storage = warehouse_storage(warehouse, table->claims);
    Search search = { storage, path_set_new(), path_set_new(), check };
    bool whole = list_objects(&search, folders, error) &&
                 look_below_refs(&search, metadata, error) &&
                 look_for_lists(&search, metadata, error);

    path_set_free(search.listed);
    path_set_free(search.counted);
    if (error_is(*error, ERR_NOT_FOUND) || error_is(*error, ERR_CORRUPT))
        error_wrap(error, ERR_UNPROCESSABLE,
                   "A file of %s is missing or damaged; restore it, or force the undrop",
                   table->name);
    return whole;
}
