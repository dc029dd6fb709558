/*
 * Tables whose `id` is a `serial_key`, which the database numbers upwards. On PostgreSQL a row may
 * become visible after one with a higher id, so a reader that follows such a table by id must not
 * go beyond the settled one. The newest row must never be deleted, or SQLite reuses its id.
 */
#pragma once

#include "db/db.h"

/*
 * Gives an id that covers every row committed before the call, and below which no row can still
 * appear. It waits for the transactions that are writing to `table`, and delays none of them.
 * `conn` is outside a transaction.
 */
bool db_settled_id(DbConn *conn, const char *table, int64_t *id, GError **error);

/* SQL for the highest visible id, or NULL. Planned on an empty table, max() would read every row.
 */
#define NEWEST_ID(table) "(SELECT id FROM " table " ORDER BY id DESC LIMIT 1)"
