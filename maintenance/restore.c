#include "maintenance/restore.h"

#include "catalog/jobs/queue.h"

bool restore_backup(Db *db, FILE *in, Restored *restored, int64_t *jobs_called_off, GError **error)
{
    g_autoptr(DbConn) txn = db_begin(db, DB_LOCK_STRUCTURE, error);

    return txn && db_restore(txn, in, restored, error) &&
           job_queue_call_off(txn, jobs_called_off, error) && db_commit(txn, error);
}
