#include "catalog/deletion.h"

#include "base/log.h"
#include "catalog/claims.h"
#include "catalog/metadata_file.h"

struct Deleter {
    Storage *storage;
    json_t *spared; /* a set of canonical locations */
};

static bool is_true(const char *property)
{
    return property && g_ascii_strcasecmp(property, "true") == 0;
}

const char *deletion_refusal(const Entity *table, const Metadata *metadata)
{
    const char *gc = metadata ? metadata_property(metadata, "gc.enabled") : NULL;

    if (!table->owns_files)
        return "it was registered or put in another table's folder, so its files may be shared";
    if (gc && !is_true(gc))
        return "its property gc.enabled is false";
    return NULL;
}

static bool spare(const GPtrArray *files, void *data, GError **error)
{
    Deleter *deleter = data;

    for (guint i = 0; i < files->len; i++)
        if (storage_reaches(deleter->storage, files->pdata[i]))
            json_object_set_new(deleter->spared, ((Location *)files->pdata[i])->text, json_true());
    return true;
}

static bool spare_files_of(Deleter *deleter, const Service *service, int64_t neighbour_id,
                           Reach reach, GError **error)
{
    g_autoptr(Entity) neighbour = NULL;
    g_autoptr(Warehouse) warehouse = warehouse_load_with(service, neighbour_id, &neighbour, error);
    g_autoptr(Metadata) metadata =
        warehouse ? metadata_file_load(warehouse, neighbour, error) : NULL;
    if (!metadata)
        return false;

    g_autoptr(Storage) storage = warehouse_storage(warehouse, neighbour->claims);
    const Walk walk = { storage, reach, spare, deleter };
    return walk_reachable(&walk, metadata, neighbour->metadata_location, error);
}

Deleter *deleter_new(const Warehouse *warehouse, const Entity *table, const Metadata *metadata,
                     Reach reach, GError **error)
{
    const char *refusal = deletion_refusal(table, metadata);
    if (refusal)
        return fail_null(error, ERR_FORBIDDEN, "Nothing is deleted for %s: %s", table->name,
                         refusal);

    g_autoptr(GArray) neighbours = claims_neighbours(warehouse->service, table, error);
    if (!neighbours)
        return NULL;

    g_autoptr(Deleter) deleter = g_new0(Deleter, 1);
    deleter->storage = warehouse_storage(warehouse, table->claims);
    deleter->spared = json_object();
    for (guint i = 0; i < neighbours->len; i++) {
        if (!spare_files_of(deleter, warehouse->service, g_array_index(neighbours, int64_t, i),
                            reach, error)) {
            g_prefix_error(error, "Another table in the same folder cannot be read: ");
            return NULL;
        }
    }
    return g_steal_pointer(&deleter);
}

void deleter_free(Deleter *deleter)
{
    storage_free(deleter->storage);
    json_decref(deleter->spared);
    g_free(deleter);
}

static bool may_delete(const Deleter *deleter, const Location *file)
{
    return storage_reaches(deleter->storage, file) && !json_object_get(deleter->spared, file->text);
}

/* Hadoop, and so Spark, keeps .NAME.crc beside each local file. */
static Location *checksum_of(const Location *file)
{
    const char *name = strrchr(file->text, '/') + 1;
    g_autofree char *text =
        g_strdup_printf("%.*s.%s.crc", (int)(name - file->text), file->text, name);

    return location_is_local(file) ? location_parse_file(text, NULL) : NULL;
}

bool deleter_delete(Deleter *deleter, const GPtrArray *files, GError **error)
{
    g_autoptr(GPtrArray) doomed = locations_new();

    for (guint i = 0; i < files->len; i++) {
        const Location *file = files->pdata[i];

        if (may_delete(deleter, file)) {
            g_autoptr(Location) checksum = checksum_of(file);

            if (checksum && may_delete(deleter, checksum))
                g_ptr_array_add(doomed, g_steal_pointer(&checksum));
            g_ptr_array_add(doomed, location_ref(file));
        }
    }
    return storage_delete_all(deleter->storage, doomed, error);
}

static bool delete_paths(const Warehouse *warehouse, const Entity *table, const Metadata *metadata,
                         const GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) files = locations_new();
    for (guint i = 0; i < paths->len; i++) {
        Location *file = location_parse_file(paths->pdata[i], error);
        if (!file)
            return false;
        g_ptr_array_add(files, file);
    }

    g_autoptr(Deleter) deleter =
        deleter_new(warehouse, table, metadata, REACH_METADATA_FILES, error);
    return deleter && deleter_delete(deleter, files, error);
}

void delete_expired_metadata(const Warehouse *warehouse, const Entity *table, const Metadata *base,
                             const Metadata *next)
{
    if (!is_true(metadata_property(next, "write.metadata.delete-after-commit.enabled")) ||
        deletion_refusal(table, next))
        return;

    /* The log loses entries at its start only, so they are those ahead of its new first one. */
    g_autoptr(GPtrArray) expired = metadata_previous_files(base);
    g_autoptr(GPtrArray) kept = metadata_previous_files(next);
    guint first_kept = 0;
    if (kept->len > 0 &&
        g_ptr_array_find_with_equal_func(expired, kept->pdata[0], g_str_equal, &first_kept))
        g_ptr_array_set_size(expired, (int)first_kept);

    g_autoptr(GError) error = NULL;
    if (expired->len > 0 && !delete_paths(warehouse, table, next, expired, &error))
        log_warning("Old metadata files of %s stay: %s", table->name, error->message);
}
