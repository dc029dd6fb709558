#include "catalog/metadata_cache.h"

#include "base/lock.h"
#include "base/metrics.h"

/* Reference-counted, because those who wait for a read may outlast its place in the cache. */
typedef struct {
    int64_t table_id;
    int64_t version;
    char *sha256;
    Metadata *metadata; /* with `error` NULL too, it is still being read */
    GError *error;
    size_t bytes;
    GList use; /* its link in `by_use` */
} Entry;

struct MetadataCache {
    pthread_mutex_t mutex;
    pthread_cond_t read_ended;
    GHashTable *by_table; /* id to Entry */
    GQueue by_use;        /* most recent first */
    size_t bytes;
    size_t limit;
};

static void entry_clear(void *data)
{
    Entry *entry = data;

    g_free(entry->sha256);
    g_clear_pointer(&entry->metadata, metadata_unref);
    g_clear_error(&entry->error);
}

static void entry_unref(void *entry)
{
    g_atomic_rc_box_release_full(entry, entry_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_unref)

MetadataCache *metadata_cache_new(size_t limit_bytes)
{
    MetadataCache *cache = g_new0(MetadataCache, 1);

    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->read_ended, NULL);
    cache->by_table = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, entry_unref);
    cache->limit = limit_bytes;
    metric_set(METRIC_CACHE_LIMIT, (int64_t)limit_bytes);
    return cache;
}

void metadata_cache_free(MetadataCache *cache)
{
    g_hash_table_unref(cache->by_table);
    pthread_cond_destroy(&cache->read_ended);
    pthread_mutex_destroy(&cache->mutex);
    g_free(cache);
}

static void evict(MetadataCache *cache, Entry *entry)
{
    cache->bytes -= entry->bytes;
    metric_set(METRIC_CACHE_BYTES, (int64_t)cache->bytes);
    g_queue_unlink(&cache->by_use, &entry->use);
    g_hash_table_remove(cache->by_table, &entry->table_id);
}

/* A new, empty entry. It takes the table's place in the cache, unless a newer state is there. */
static Entry *add_entry(MetadataCache *cache, const Entity *table)
{
    Entry *entry = g_atomic_rc_box_new0(Entry);
    entry->table_id = table->id;
    entry->version = table->version;
    entry->sha256 = g_strdup(table->metadata_sha256);
    entry->use.data = entry;

    Entry *present = g_hash_table_lookup(cache->by_table, &table->id);
    if (present && present->version > table->version)
        return entry;
    if (present)
        evict(cache, present);
    g_hash_table_insert(cache->by_table, &entry->table_id, g_atomic_rc_box_acquire(entry));
    g_queue_push_head_link(&cache->by_use, &entry->use);
    return entry;
}

/* Takes over `metadata` and `error`, one of which is set. */
static void fill_entry(MetadataCache *cache, Entry *entry, Metadata *metadata, GError *error)
{
    entry->metadata = metadata;
    entry->error = error;
    pthread_cond_broadcast(&cache->read_ended);
    if (g_hash_table_lookup(cache->by_table, &entry->table_id) != entry)
        return;

    size_t bytes = metadata ? metadata_footprint(metadata) : 0;
    if (!metadata || bytes > cache->limit) {
        evict(cache, entry);
        return;
    }
    entry->bytes = bytes;
    cache->bytes += bytes;
    while (cache->bytes > cache->limit)
        evict(cache, g_queue_peek_tail(&cache->by_use));
    metric_set(METRIC_CACHE_BYTES, (int64_t)cache->bytes);
}

Metadata *metadata_cache_get(MetadataCache *cache, const Entity *table, MetadataReader *read,
                             const void *context, GError **error)
{
    g_autoptr(Entry) entry = NULL;
    LOCK_GUARD(&cache->mutex);
    Entry *present = g_hash_table_lookup(cache->by_table, &table->id);

    if (present && g_str_equal(present->sha256, table->metadata_sha256)) {
        metric_add(METRIC_CACHE_HITS, 1);
        entry = g_atomic_rc_box_acquire(present);
        g_queue_unlink(&cache->by_use, &entry->use);
        g_queue_push_head_link(&cache->by_use, &entry->use);
        while (!entry->metadata && !entry->error)
            pthread_cond_wait(&cache->read_ended, &cache->mutex);
    } else {
        GError *failure = NULL;

        metric_add(METRIC_CACHE_MISSES, 1);
        entry = add_entry(cache, table);
        pthread_mutex_unlock(&cache->mutex);
        Metadata *metadata = read(context, table, &failure);
        pthread_mutex_lock(&cache->mutex);
        fill_entry(cache, entry, metadata, failure);
    }

    if (entry->metadata)
        return metadata_ref(entry->metadata);
    g_propagate_error(error, g_error_copy(entry->error));
    return NULL;
}

void metadata_cache_put(MetadataCache *cache, const Entity *table, const Metadata *metadata)
{
    LOCK_GUARD(&cache->mutex);
    g_autoptr(Entry) entry = add_entry(cache, table);

    fill_entry(cache, entry, metadata_ref(metadata), NULL);
}

void metadata_cache_forget(MetadataCache *cache, int64_t table_id)
{
    LOCK_GUARD(&cache->mutex);
    Entry *entry = g_hash_table_lookup(cache->by_table, &table_id);

    if (entry)
        evict(cache, entry);
}
