#include "maintenance/purge.h"

#include "base/log.h"
#include "catalog/call.h"
#include "catalog/deletion.h"
#include "catalog/metadata_file.h"

typedef struct {
    Job *job;
    Deleter *deleter;
} Purge;

static bool delete_batch(const GPtrArray *files, void *data, GError **error)
{
    Purge *purge = data;

    return job_continue(purge->job, error) && deleter_delete(purge->deleter, files, error);
}

/* Expired snapshots and failed jobs leave files that nothing refers to any more. */
static bool look_for_leftovers(const Storage *storage, const Entity *table,
                               const char **left_because, GError **error)
{
    bool found = false;

    for (guint i = 0; i < table->claims->len && !found; i++) {
        found = !storage_reaches(storage, table->claims->pdata[i]);
        if (!found && !storage_find_any(storage, table->claims->pdata[i], &found, error))
            return false;
    }
    *left_because = found ? "its folders hold files that its metadata does not lead to" : NULL;
    return true;
}

/* Sets `*left_because` if files may remain for a reason that no retry cures. */
static bool delete_files(Job *job, const Warehouse *warehouse, const Entity *table,
                         const char **left_because, GError **error)
{
    *left_because = deletion_refusal(table, NULL);
    if (*left_because)
        return true;

    /* A purge that was cut off at its very end finds no metadata either. */
    g_autoptr(Storage) storage = warehouse_storage(warehouse, table->claims);
    g_autoptr(Metadata) metadata = metadata_file_read_current(warehouse, table, error);
    if (error_is(*error, ERR_NOT_FOUND) || error_is(*error, ERR_CORRUPT)) {
        g_clear_error(error);
        return look_for_leftovers(storage, table, left_because, error);
    }
    if (!metadata)
        return false;
    *left_because = deletion_refusal(table, metadata);
    if (*left_because)
        return true;

    g_autoptr(Deleter) deleter = deleter_new(warehouse, table, metadata, REACH_ALL_FILES, error);
    Purge purge = { job, deleter };
    const Walk walk = { storage, REACH_ALL_FILES, delete_batch, &purge, .skip_unreadable = true };
    return deleter && walk_reachable(&walk, metadata, table->metadata_location, error) &&
           look_for_leftovers(storage, table, left_because, error);
}

bool purge_run(Job *job, GError **error)
{
    g_autoptr(Entity) table = NULL;
    g_autoptr(Warehouse) warehouse =
        warehouse_load_with(job->service, job->entity_id, &table, error);
    const char *left_because = NULL;
    if (!warehouse)
        return false;
    if (!table->dropped_ms)
        return fail(error, ERR_DATABASE, "%s has a purge job but is not dropped", table->name);
    if (!delete_files(job, warehouse, table, &left_because, error))
        return false;

    g_autoptr(DbConn) txn = db_begin(job->service->db, DB_LOCK_STRUCTURE, error);
    if (!txn)
        return false;
    job_finish(job, txn);
    audit_own_work(txn, "PURGE", table, left_because);
    /* While files may remain, the tombstone's claims keep new tables away from them. */
    if (!left_because)
        entity_delete(txn, table);
    if (!db_commit(txn, error))
        return false;

    if (left_because)
        log_warning("Purge of %s left files in place: %s", table->name, left_because);
    else
        log_info("Purged %s", table->name);
    return true;
}
