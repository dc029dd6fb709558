#include "catalog/commit/commit.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "catalog/commit/attempt_claims.h"
#include "catalog/delegation.h"
#include "catalog/deletion/deleter.h"
#include "catalog/idempotency.h"
#include "catalog/namespaces.h"

/* Each lost race is another replica's progress, so this is reached only under a stampede. */
#define MAX_RETRY_MS (30 * SECOND_MS)

static void attempt_clear(void *data)
{
    Attempt *attempt = data;

    g_clear_pointer(&attempt->at, resolved_free);
    g_clear_pointer(&attempt->base, metadata_unref);
    g_clear_pointer(&attempt->next, metadata_unref);
    metadata_file_clear(&attempt->file);
    g_clear_pointer(&attempt->claims, g_ptr_array_unref);
    takeover_clear(&attempt->takeover);
    json_decref(attempt->config);
    g_free(attempt->audit_detail);
    json_decref(attempt->access);
    g_clear_pointer(&attempt->content, g_bytes_unref);
    g_clear_pointer(&attempt->written_to, storage_free);
    g_clear_pointer(&attempt->table, entity_free);
}

static bool changes_state(const Attempt *attempt)
{
    return attempt->next != attempt->base;
}

static bool changes_structure(const Attempt *attempt)
{
    return !attempt->at->leaf || attempt->registered_as || attempt->claims->len > 0;
}

/* Keys are got now, so that STS cannot fail a request that has landed. They go out only with it. */
static bool plan_access(const Call *call, const Swap *swap, Attempt *attempt, GError **error)
{
    g_autoptr(GPtrArray) claims = attempt_all_claims(attempt);

    attempt->access = delegation_prepare(call, attempt->at, swap->id, claims,
                                         metadata_location(attempt->next), error);
    return attempt->access != NULL;
}

/* Everything that can refuse the request, before any file is written. */
static bool plan(Call *call, Swap *swap, Attempt *attempt, GError **error)
{
    attempt->claims = locations_new();
    attempt->at = resolve(call, NULL, swap->id->namespace, swap->kind, swap->id->name, error);
    if (!attempt->at || !swap->prepare(call, swap, attempt, error) ||
        !warehouse_check_storage(attempt->at->warehouse, error))
        return false;
    if (!changes_state(attempt))
        return true;

    if (!attempt_list_claims(swap->kind, attempt, error) ||
        !attempt_plan_claims(call, swap, attempt, error))
        return false;
    if (swap->offers_access && !plan_access(call, swap, attempt, error))
        return false;
    if (attempt->registered_as)
        return true;

    const char *previous = attempt->at->leaf ? attempt->at->leaf->metadata_location : NULL;
    attempt->content =
        metadata_file_prepare(attempt->next, swap->kind, previous, &attempt->file, error);
    return attempt->content != NULL;
}

static bool write_file(Attempt *attempt, GError **error)
{
    if (!attempt->content)
        return true;

    g_autoptr(GPtrArray) folders = attempt_all_claims(attempt);
    g_autoptr(Storage) storage = warehouse_storage(attempt->at->warehouse, folders);
    /* A staged table gets no file, but DuckDB writes manifests only into a folder that exists. */
    if (attempt->staged)
        return storage_make_parent(storage, attempt->file.location, error);
    if (!storage_create(storage, attempt->file.location, attempt->content, attempt->file.sha256,
                        error))
        return false;
    attempt->written_to = g_steal_pointer(&storage);
    return true;
}

/* Only for a file that surely no pointer names. */
static void discard_file(const Attempt *attempt)
{
    g_autoptr(GError) error = NULL;

    if (attempt->written_to && !storage_delete(attempt->written_to, attempt->file.location, &error))
        log_warning("An unused metadata file stays: %s", error->message);
}

static bool same_version(const Entity *a, const Entity *b)
{
    return a && b ? a->id == b->id && a->version == b->version : a == b;
}

/* Under the structure lock: what the plan relied on must still be so. */
static bool confirm(Call *call, DbConn *txn, Swap *swap, Attempt *attempt, GError **error)
{
    Resolved *then = attempt->at;
    g_autoptr(Resolved) now =
        resolve(call, txn, swap->id->namespace, swap->kind, swap->id->name, error);
    if (!now)
        return false;
    if (!same_version(now->warehouse->entity, then->warehouse->entity) ||
        !same_version(now->namespace, then->namespace) || !same_version(now->leaf, then->leaf))
        return fail(error, ERR_STALE, "%s changed during the commit", swap->id->name);
    if (!then->namespace && !namespace_create_missing(call, txn, then, swap->id->namespace, error))
        return false;
    return attempt_check_claims(call, txn, swap, attempt, error);
}

/* The same for an uncontested table, without a round trip while the lock is held. */
static void expect_uncontested(DbConn *txn, const Swap *swap, const Attempt *attempt)
{
    const Entity *catalog = attempt->at->warehouse->entity;
    const Entity *namespace = attempt->at->namespace;

    db_expect(txn, ERR_STALE,
              "SELECT 1 FROM entity c, entity n"
              " WHERE c.id = $1 AND c.version = $2 AND n.id = $3 AND n.version = $4 AND NOT EXISTS"
              " (SELECT 1 FROM entity WHERE parent_id = $3 AND name_class = $5 AND name = $6)",
              db_int(catalog->id), db_int(catalog->version), db_int(namespace->id),
              db_int(namespace->version), db_text(kinds[swap->kind].name_class),
              db_text(swap->id->name));
    for (guint i = 0; i < attempt->claims->len; i++)
        claims_expect_vacant(txn, namespace, attempt->claims->pdata[i]);
}

static void replace_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
}

/* Makes `attempt->table` the row as it will be. An existing one moves there from `at`. */
static void build_row(const Swap *swap, Attempt *attempt)
{
    Entity *table = attempt->table = g_steal_pointer(&attempt->at->leaf);

    if (!changes_state(attempt))
        return;
    if (table) {
        table->version++;
    } else {
        table = attempt->table = entity_new(swap->kind, attempt->at->namespace, swap->id->name);
        table->owns_files = true;
    }
    /* Files that were there before may belong to something that we cannot see. */
    if (attempt->registered_as || attempt->takeover.shared)
        table->owns_files = false;
    if (attempt->config)
        json_object_update(table->config, attempt->config);
    replace_text(&table->uuid, metadata_uuid(attempt->next));
    replace_text(&table->metadata_location,
                 attempt->registered_as ? attempt->registered_as : attempt->file.spelling);
    replace_text(&table->metadata_sha256, attempt->file.sha256);
    for (guint i = 0; i < attempt->claims->len; i++)
        g_ptr_array_add(table->claims, location_ref(attempt->claims->pdata[i]));
}

/* The part of a swap that needs the structure lock: a new row, and claims. */
static bool write_structure(Call *call, DbConn *txn, Swap *swap, Attempt *attempt, GError **error)
{
    bool is_new = !attempt->at->leaf;

    if (attempt->uncontested)
        expect_uncontested(txn, swap, attempt);
    else if (!confirm(call, txn, swap, attempt, error))
        return false;
    if (attempt->staged) {
        for (guint i = 0; i < attempt->claims->len; i++)
            claims_stage(call, txn, attempt->at->namespace, swap->id->name,
                         attempt->claims->pdata[i]);
        return true;
    }

    build_row(swap, attempt);
    if (is_new)
        entity_insert(txn, attempt->table);
    for (guint i = 0; i < attempt->claims->len; i++)
        claims_add(call, txn, attempt->table, attempt->claims->pdata[i]);
    return claims_take_over(txn, &attempt->takeover, attempt->table, attempt->claims,
                            attempt->registered_as != NULL, error);
}

/* A table that the commit leaves as it is gets a guard too: its requirements must still hold. */
static void swap_pointer(DbConn *txn, const Attempt *attempt)
{
    const Entity *table = attempt->table;
    g_autofree char *config = json_text(table->config);

    if (!changes_state(attempt))
        db_guard(txn, ERR_STALE,
                 "UPDATE entity SET version = version WHERE id = $1 AND version = $2",
                 db_int(table->id), db_int(table->version));
    else if (table->version > 1)
        db_guard(txn, ERR_STALE,
                 "UPDATE entity SET version = $2, uuid = $3, metadata_location = $4,"
                 " metadata_sha256 = $5, owns_files = $6, updated_ms = $7, config = $8"
                 " WHERE id = $1 AND version = $2 - 1",
                 db_int(table->id), db_int(table->version), db_text(table->uuid),
                 db_text(table->metadata_location), db_text(table->metadata_sha256),
                 db_int(table->owns_files), db_int(clock_now_ms()), db_text(config));
}

static void audit_swap(const Call *call, DbConn *txn, const Attempt *attempt)
{
    const AuditedCommit audited = { attempt->at->warehouse->entity,
                                    attempt->at->namespace->name,
                                    attempt->table,
                                    attempt->base,
                                    attempt->registered_as ? NULL : attempt->next,
                                    attempt->audit_detail };

    audit_commit(call, txn, &audited);
}

static int compare_ids(const void *a, const void *b)
{
    int64_t left = (*(Attempt *const *)a)->table->id;
    int64_t right = (*(Attempt *const *)b)->table->id;

    return (left > right) - (left < right);
}

/* Rows are locked in id order, so two transactions cannot deadlock. */
static void swap_pointers(const Call *call, DbConn *txn, Attempt *attempts, size_t count)
{
    g_autoptr(GPtrArray) stored = g_ptr_array_new();

    for (size_t i = 0; i < count; i++)
        if (!attempts[i].staged)
            g_ptr_array_add(stored, &attempts[i]);
    g_ptr_array_sort(stored, compare_ids);
    for (guint i = 0; i < stored->len; i++) {
        const Attempt *attempt = stored->pdata[i];

        swap_pointer(txn, attempt);
        if (changes_state(attempt))
            audit_swap(call, txn, attempt);
    }
}

static void keep_answer(const Call *call, DbConn *txn, const Attempt *answered)
{
    if (!answered)
        idempotency_keep_body(call, txn, NULL);
    else if (answered->staged)
        idempotency_keep_staged(call, txn, answered->next);
    else
        idempotency_keep_state(call, txn, answered->table);
}

static bool store(Call *call, Swap *swaps, Attempt *attempts, size_t count, bool answers_state,
                  GError **error)
{
    bool structural = false;
    for (size_t i = 0; i < count; i++) {
        structural |= changes_structure(&attempts[i]);
        /* A transaction's tables may contest each other's folders, which no plan has seen. */
        attempts[i].uncontested &= count == 1;
    }

    g_autoptr(DbConn) txn =
        db_begin(call->service->db, structural ? DB_LOCK_STRUCTURE : DB_LOCK_ROWS, error);
    if (!txn)
        return error_wrap(error, ERR_DATABASE, "Nothing was committed");

    for (size_t i = 0; i < count; i++) {
        if (!changes_structure(&attempts[i]))
            build_row(&swaps[i], &attempts[i]);
        else if (!write_structure(call, txn, &swaps[i], &attempts[i], error))
            return false;
    }
    swap_pointers(call, txn, attempts, count);
    for (size_t i = 0; i < count; i++)
        if (swaps[i].record)
            swaps[i].record(&swaps[i], txn);
    keep_answer(call, txn, answers_state ? attempts : NULL);
    return db_commit(txn, error);
}

/* What follows a commit that is known to have happened. None of it can fail the request. */
static void publish(const Call *call, const Attempt *attempt)
{
    if (attempt->staged || !changes_state(attempt))
        return;
    metadata_cache_put(call->service->cache, attempt->table, attempt->next);
    if (attempt->base)
        delete_expired_metadata(attempt->at->warehouse, attempt->table, attempt->base,
                                attempt->next);
}

static bool try_commit(Call *call, Swap *swaps, size_t count, TableState **state, GError **error)
{
    g_autoptr(GArray) owned = g_array_new(false, true, sizeof(Attempt));
    g_array_set_clear_func(owned, attempt_clear);
    Attempt *attempts = &g_array_index(g_array_set_size(owned, (guint)count), Attempt, 0);

    for (size_t i = 0; i < count; i++)
        if (!plan(call, &swaps[i], &attempts[i], error))
            return false;
    if (state && !changes_state(attempts) && !call->idempotency_key) {
        *state = table_state_new(attempts->base, attempts->at->leaf);
        return true;
    }

    bool done = true;
    for (size_t i = 0; i < count && done; i++)
        done = write_file(&attempts[i], error);
    done = done && store(call, swaps, attempts, count, state != NULL, error);

    for (size_t i = 0; i < count; i++) {
        if (done)
            publish(call, &attempts[i]);
        else if (!error_is(*error, ERR_OUTCOME_UNKNOWN))
            discard_file(&attempts[i]);
    }
    if (done && state) {
        *state = table_state_new(attempts->next, attempts->table);
        delegation_record(call, attempts->at, swaps->id, attempts->access);
        (*state)->access = g_steal_pointer(&attempts->access);
    }
    return done;
}

/* By name, since the id is not known before resolving, and a wait would make that stale. */
static CommitTurn *wait_for_turn(const Call *call, const Swap *swaps, size_t count, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < count; i++) {
        const Identifier *id = swaps[i].id;

        g_ptr_array_add(keys, g_strdup_printf("%" PRId64 "/%s/%zu/%s/%s", call->realm->entity->id,
                                              call->catalog_name, strlen(id->namespace),
                                              id->namespace, id->name));
    }
    return commit_queue_wait(call->service->queue, keys, error);
}

static bool commit_in_turn(Call *call, Swap *swaps, size_t count, TableState **state,
                           GError **error)
{
    g_autoptr(CommitTurn) turn = wait_for_turn(call, swaps, count, error);
    if (!turn)
        return false;

    int64_t give_up = g_get_monotonic_time() + MAX_RETRY_MS * 1000;
    for (int lost = 0;; lost++) {
        g_autoptr(GError) failure = NULL;
        bool default_taken = swaps->default_taken;

        if (try_commit(call, swaps, count, state, &failure))
            return true;
        if (!error_is(failure, ERR_STALE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        /* A create, which is alone in its commit, may only have met a dropped table's folder. */
        if (swaps->default_taken == default_taken)
            metric_add(METRIC_RACES_LOST, 1);
        if (g_get_monotonic_time() > give_up)
            return fail(error, ERR_DATABASE,
                        "Nothing was committed: lost %d races with other replicas", lost);
        /* Breaks the step of replicas that keep colliding. */
        g_usleep((gulong)g_random_int_range(0, 1 + 1000 * MIN(lost, 10)));
    }
}

static Metric outcome_of(const GError *error)
{
    if (!error)
        return METRIC_COMMITS_DONE;
    if (error_is(error, ERR_COMMIT_CONFLICT))
        return METRIC_COMMITS_CONFLICT;
    return error_is(error, ERR_OUTCOME_UNKNOWN) ? METRIC_COMMITS_UNKNOWN : METRIC_COMMITS_FAILED;
}

bool commit(Call *call, Swap *swaps, size_t count, TableState **state, GError **error)
{
    bool done = commit_in_turn(call, swaps, count, state, error);

    metric_add(outcome_of(*error), 1);
    return done;
}
