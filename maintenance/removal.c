#include "maintenance/removal.h"

#include "base/clock.h"
#include "catalog/commit/commit.h"
#include "catalog/jobs/grace.h"
#include "iceberg/metadata/change.h"
#include "iceberg/metadata/snapshot.h"

void removal_clear(Removal *removal)
{
    g_clear_pointer(&removal->expired, json_decref);
    g_clear_pointer(&removal->excerpt, json_decref);
    g_clear_pointer(&removal->next, metadata_unref);
}

static json_t *snapshot_ids(const json_t *expired)
{
    return json_object_get(expired, "snapshot-ids");
}

size_t removal_snapshot_count(const Removal *removal)
{
    return json_array_size(snapshot_ids(removal->expired));
}

/* A new array of the ids that are in both. All three are in ascending order. */
static json_t *intersect(const json_t *a, const json_t *b)
{
    json_t *both = json_array();

    for (size_t i = 0, j = 0; i < json_array_size(a) && j < json_array_size(b);) {
        json_int_t left = json_integer_value(json_array_get(a, i));
        json_int_t right = json_integer_value(json_array_get(b, j));

        if (left == right)
            json_array_append(both, json_array_get(a, i));
        i += left <= right;
        j += right <= left;
    }
    return both;
}

static json_t *changes_for(const json_t *expired)
{
    json_t *updates = json_array();
    size_t index;
    json_t *name;

    json_array_foreach (json_object_get(expired, "refs"), index, name)
        json_array_append_new(
            updates, json_pack("{s:s, s:O}", "action", "remove-snapshot-ref", "ref-name", name));
    json_array_append_new(updates, json_pack("{s:s, s:O}", "action", "remove-snapshots",
                                             "snapshot-ids", snapshot_ids(expired)));
    return json_pack("[{s:[], s:o}]", "requirements", "updates", updates);
}

bool removal_plan(Removal *removal, const Entity *table, const Metadata *base, GError **error)
{
    json_t *expired = retention_select(base, &removal->retention, error);
    if (!expired)
        return false;
    /* Only the first plan's files have been read, and a busy table must not make us start over. */
    if (removal->expired)
        json_object_set_new(expired, "snapshot-ids",
                            intersect(snapshot_ids(expired), snapshot_ids(removal->expired)));

    g_autoptr(json_t) changes = changes_for(expired);
    removal_clear(removal);
    removal->expired = expired;
    removal->excerpt = snapshots_excerpt(base, snapshot_ids(expired));
    removal->next = metadata_apply(base, table->metadata_location, changes, clock_now_ms(), error);
    return removal->next != NULL;
}

void removal_report(const Removal *removal, Job *job)
{
    json_object_set_new(job->report, "snapshots",
                        json_integer((json_int_t)removal_snapshot_count(removal)));
    json_object_set(job->report, "refs", json_object_get(removal->expired, "refs"));
}

typedef struct {
    Removal *removal;
    Job *job;
} Context;

static bool prepare(Call *call, const Swap *swap, Attempt *attempt, GError **error)
{
    const Context *context = swap->context;
    const Entity *table = attempt->at->leaf;
    if (!table || table->id != context->job->entity_id)
        return fail(error, ERR_COMMIT_CONFLICT, "%s was renamed or dropped", swap->id->name);

    attempt->base = metadata_file_load(attempt->at->warehouse, table, error);
    if (!attempt->base || !deletion_check_allowed(table, attempt->base, error) ||
        !removal_plan(context->removal, table, attempt->base, error))
        return false;
    attempt->next = metadata_ref(context->removal->next);
    return true;
}

static void record(const Swap *swap, DbConn *txn)
{
    const Context *context = swap->context;
    Removal *removal = context->removal;
    Job *job = context->job;

    removal->grace_end_ms = clock_now_ms() + job->service->settings.delete_grace_ms;
    removal_report(removal, job);
    job_save(job, txn);
    if (removal_snapshot_count(removal) > 0)
        grace_begin(txn, job->id, job->entity_id, removal->grace_end_ms, removal->excerpt);
}

static const Realm *realm_of(const Job *job, GError **error)
{
    for (guint i = 0; i < job->service->realms->len; i++) {
        const Realm *realm = job->service->realms->pdata[i];

        if (realm->entity->id == job->warehouse->entity->parent_id)
            return realm;
    }
    return fail_null(error, ERR_UNAVAILABLE, "This server does not serve the table's realm");
}

static Entity *load_namespace(const Job *job, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(job->service->db, error);
    Entity *namespace = NULL;

    if (conn && entity_load(conn, job->table->parent_id, &namespace, error) && !namespace)
        fail(error, ERR_COMMIT_CONFLICT, "%s was renamed or dropped", job->table->name);
    return namespace;
}

bool removal_commit(Removal *removal, Job *job, GError **error)
{
    const Realm *realm = realm_of(job, error);
    g_autoptr(Entity) namespace = realm ? load_namespace(job, error) : NULL;
    if (!namespace)
        return false;

    g_autofree char *request_id = g_strdup_printf("job-%" PRId64, job->id);
    Call call = {
        .service = job->service,
        .realm = realm,
        .operation = "EXPIRE_SNAPSHOTS",
        .request_id = request_id,
        .catalog_name = job->warehouse->entity->name,
        .is_job = true,
        .identity.principal_name = g_strdup(job->principal),
    };
    Swap swap = {
        .kind = KIND_TABLE,
        .id = &(Identifier){ namespace->name, job->table->name },
        .prepare = prepare,
        .context = &(Context){ removal, job },
        .record = record,
    };
    bool done = commit(&call, &swap, 1, NULL, error);
    call_clear(&call);
    return done;
}
