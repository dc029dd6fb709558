/*
 * The one way in which a table's files are deleted. Whatever it is asked, it deletes only inside
 * the table's own claims, and nothing that another table there refers to.
 */
#pragma once

#include "catalog/reachable.h"
#include "catalog/warehouse.h"

typedef struct Deleter Deleter;

/* Why nothing may be deleted for this table, or NULL. `metadata` is NULL if it is not read yet. */
const char *deletion_refusal(const Entity *table, const Metadata *metadata);

/*
 * `metadata` is the table's newest state, and `reach` says which kinds of file will be offered.
 * Fails if there is a refusal, or if a neighbour's files cannot all be listed.
 */
Deleter *deleter_new(const Warehouse *warehouse, const Entity *table, const Metadata *metadata,
                     Reach reach, GError **error);
void deleter_free(Deleter *deleter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deleter, deleter_free)

/*
 * Takes an array of Location. A file that is spared or was gone is no failure, so it is
 * safe to repeat.
 */
bool deleter_delete(Deleter *deleter, const GPtrArray *files, GError **error);

/*
 * After a commit from `base` to `next`: if the table asks for it, deletes the files that have left
 * its metadata log. A failure is only logged, and leaves orphans.
 */
void delete_expired_metadata(const Warehouse *warehouse, const Entity *table, const Metadata *base,
                             const Metadata *next);
