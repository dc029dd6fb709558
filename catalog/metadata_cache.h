/*
 * The newest known state of recently used tables, bounded in bytes. A request brings the version
 * and the file's hash from the database, so the cache can be absent but never stale.
 */
#pragma once

#include "catalog/entity.h"
#include "iceberg/metadata/metadata.h"

typedef struct MetadataCache MetadataCache;

MetadataCache *metadata_cache_new(size_t limit_bytes);
void metadata_cache_free(MetadataCache *cache);

typedef Metadata *MetadataReader(const void *context, const Entity *table, GError **error);

/*
 * A new reference to the state that `table` points at. On a miss, one caller runs `read`, and
 * others who want the same state wait for its result.
 */
Metadata *metadata_cache_get(MetadataCache *cache, const Entity *table, MetadataReader *read,
                             const void *context, GError **error);

/* Offers the state that `table` has just been made to point at. */
void metadata_cache_put(MetadataCache *cache, const Entity *table, const Metadata *metadata);

void metadata_cache_forget(MetadataCache *cache, int64_t table_id);
