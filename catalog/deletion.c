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

static bool spare(const Location *file, void *data, GError **error)
{
    Deleter *deleter = data;

    if (storage_reaches(deleter->storage, file))
        json_object_set_new(deleter->spared, file->text, json_true());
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

/* Hadoop, and so Spark, keeps .NAME.crc beside each local file. One that stays does no harm. */
static void delete_checksum(const Deleter *deleter, const Location *file)
{
    const char *name = strrchr(file->text, '/') + 1;
    g_autofree char *text =
        g_strdup_printf("%.*s.%s.crc", (int)(name - file->text), file->text, name);
    g_autoptr(Location) checksum = location_parse_file(text, NULL);

    if (checksum && may_delete(deleter, checksum))
        storage_delete(deleter->storage, checksum, NULL);
}

bool deleter_delete(Deleter *deleter, const Location *file, GError **error)
{
    if (!may_delete(deleter, file))
        return true;
    if (location_is_local(file))
        delete_checksum(deleter, file);
    return storage_delete(deleter->storage, file, error);
}

static bool delete_paths(const Warehouse *warehouse, const Entity *table, const Metadata *metadata,
                         const GPtrArray *paths, GError **error)
{
    g_autoptr(Deleter) deleter =
        deleter_new(warehouse, table, metadata, REACH_METADATA_FILES, error);

    for (guint i = 0; deleter && i < paths->len; i++) {
        g_autoptr(Location) file = location_parse_file(paths->pdata[i], error);
        if (!file || !deleter_delete(deleter, file, error))
            return false;
    }
    return deleter != NULL;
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
