#include "catalog/care/presence.h"

bool presence_check(const Warehouse *warehouse, const Entity *table, const Metadata *metadata,
                    FileCheck *check, GError **error)
{
    g_autoptr(Storage) storage = warehouse_storage(warehouse, table->claims);

    for (size_t i = 0; i < metadata_snapshot_count(metadata); i++) {
        g_autoptr(json_t) snapshot = metadata_snapshot_at(metadata, i);
        const char *list = json_get_string(snapshot, "manifest-list");
        g_autoptr(Location) file = list ? location_parse_file(list, NULL) : NULL;
        if (!file)
            continue;

        g_autoptr(GBytes) first = storage_read_range(storage, file, 0, 1, error);
        if (!first)
            return error_wrap(error, ERR_UNPROCESSABLE, "Cannot undrop %s", table->name);
        check->found++;
    }
    return true;
}
