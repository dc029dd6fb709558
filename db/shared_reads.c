/*
 * A reader that finds a free lane leads: it takes along all who wait, and sends their queries in
 * one round trip. Nobody joins a batch that has left, so no answer is older than its question.
 */
#include "db/shared_reads.h"

#include <semaphore.h>

#include "base/lock.h"
#include "db/driver.h"

/* More would make the batches smaller. With one, a hung connection would stop every read. */
#define LANES 2

struct SharedReads {
    Db *db;
    pthread_mutex_t mutex;
    GQueue waiting; /* of Reader; empty while a lane is free */
    int lanes_in_use;
};

/* Lives on the stack of its thread, which sleeps until it is answered or given a lane. */
typedef struct {
    const char *sql;
    const DbParam *params;
    GList link;
    sem_t woken;
    DbRows *rows;
    GError *error;
} Reader;

SharedReads *shared_reads_new(Db *db)
{
    SharedReads *reads = g_new0(SharedReads, 1);

    reads->db = db;
    pthread_mutex_init(&reads->mutex, NULL);
    return reads;
}

void shared_reads_free(SharedReads *reads)
{
    pthread_mutex_destroy(&reads->mutex);
    g_free(reads);
}

static bool take_lane_or_queue(SharedReads *reads, Reader *reader)
{
    LOCK_GUARD(&reads->mutex);

    if (reads->lanes_in_use == LANES) {
        g_queue_push_tail_link(&reads->waiting, &reader->link);
        return false;
    }
    reads->lanes_in_use++;
    return true;
}

/* The reader that has the lane now, if anyone waits. */
static Reader *pass_lane_on(SharedReads *reads)
{
    LOCK_GUARD(&reads->mutex);
    GList *next = g_queue_pop_head_link(&reads->waiting);

    if (!next)
        reads->lanes_in_use--;
    return next ? next->data : NULL;
}

static GPtrArray *take_waiting(SharedReads *reads)
{
    GPtrArray *batch = g_ptr_array_new();
    LOCK_GUARD(&reads->mutex);

    for (GList *link; (link = g_queue_pop_head_link(&reads->waiting));)
        g_ptr_array_add(batch, link->data);
    return batch;
}

static int compare_params(const DbParam *a, const DbParam *b)
{
    if (a->null != b->null)
        return a->null - b->null;
    if (a->integer != b->integer)
        return a->integer < b->integer ? -1 : 1;
    return g_strcmp0(a->text, b->text);
}

static int compare_queries(const void *a, const void *b)
{
    const Reader *left = *(Reader *const *)a;
    const Reader *right = *(Reader *const *)b;
    int order = strcmp(left->sql, right->sql);

    /* One text always has the same number and types of parameters. */
    for (size_t i = 0; order == 0 && left->params[i].type != DB_END; i++)
        order = compare_params(&left->params[i], &right->params[i]);
    return order;
}

/* Of equal queries, which are neighbours, only the first is sent and gets rows. */
static bool send_distinct(Db *db, const GPtrArray *batch, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(db, error);
    if (!conn)
        return false;

    for (guint i = 0; i < batch->len; i++) {
        Reader *reader = batch->pdata[i];

        if (i == 0 || compare_queries(&batch->pdata[i - 1], &batch->pdata[i]) != 0)
            db_queue_query(conn, reader->sql, reader->params, &reader->rows);
    }
    return db_send_queue(conn, error);
}

static void answer(Db *db, GPtrArray *batch)
{
    g_autoptr(GError) failure = NULL;

    g_ptr_array_sort(batch, compare_queries);
    bool done = send_distinct(db, batch, &failure);
    for (guint i = 0; i < batch->len; i++) {
        Reader *reader = batch->pdata[i];

        if (!done)
            reader->error = g_error_copy(failure);
        else if (!reader->rows)
            reader->rows = db_rows_ref(((Reader *)batch->pdata[i - 1])->rows);
    }
}

static void lead(SharedReads *reads, Reader *leader)
{
    g_autoptr(GPtrArray) batch = take_waiting(reads);

    g_ptr_array_add(batch, leader);
    answer(reads->db, batch);

    Reader *next = pass_lane_on(reads);
    if (next)
        sem_post(&next->woken);
    for (guint i = 0; i < batch->len; i++)
        if (batch->pdata[i] != leader)
            sem_post(&((Reader *)batch->pdata[i])->woken);
}

DbRows *shared_reads_run(SharedReads *reads, const char *sql, const DbParam *params, GError **error)
{
    Reader reader = { .sql = sql, .params = params, .link.data = &reader };

    /* This wait needs no deadline: it lasts for two batches at most, and each has one. */
    sem_init(&reader.woken, 0, 0);
    if (!take_lane_or_queue(reads, &reader))
        while (sem_wait(&reader.woken) != 0)
            continue;
    if (!reader.rows && !reader.error)
        lead(reads, &reader);
    sem_destroy(&reader.woken);

    if (reader.error)
        g_propagate_error(error, reader.error);
    return reader.rows;
}
