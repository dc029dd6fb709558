#include "catalog/jobs/queue.h"

#include "base/clock.h"
#include "base/random.h"

#define RECORD_RETENTION_MS (30 * DAY_MS)
#define DRY_RUN_RETENTION_MS DAY_MS

int64_t job_queue(DbConn *txn, const JobOrder *order)
{
    g_autofree char *options =
        order->options ? json_text(order->options) : g_strdup("{\"apply\":true}");
    bool dry = order->options && !json_is_true(json_object_get(order->options, "apply"));
    int64_t id = random_id();
    int64_t now = clock_now_ms();
    int64_t kept_until =
        MAX(now, order->due_ms) + (dry ? DRY_RUN_RETENTION_MS : RECORD_RETENTION_MS);

    db_write(txn,
             "INSERT INTO job (job_id, entity_id, kind, due_ms, attempts, running)"
             " VALUES ($1, $2, $3, $4, 0, 0)",
             db_int(id), db_int(order->table->id), db_text(order->kind), db_int(order->due_ms));
    db_write(txn,
             "INSERT INTO job_record (job_id, catalog_id, entity_id, kind, namespace, table_name,"
             " principal, options, report, created_ms, expires_ms)"
             " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '{}', $9, $10)",
             db_int(id), db_int(order->table->catalog_id), db_int(order->table->id),
             db_text(order->kind), db_text(order->namespace), db_text(order->table->name),
             db_text(order->principal), db_text(options), db_int(now), db_int(kept_until));
    return id;
}

void job_queue_signal(const Service *service)
{
    sem_post(service->job_signal);
}
