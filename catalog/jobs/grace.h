/*
 * Snapshots that have left their table, and whose files an expiry job has yet to delete. Until the
 * grace period ends, the files stay for readers in flight. A row goes away with its job.
 */
#pragma once

#include "base/json.h"
#include "db/db.h"

/* In the transaction that removes the snapshots. `excerpt` is from snapshots_excerpt(). */
void grace_begin(DbConn *txn, int64_t job_id, int64_t table_id, int64_t end_ms,
                 const json_t *excerpt);

/* Leaves `*excerpt` NULL, and succeeds, if the job has removed nothing yet. */
bool grace_load(Db *db, int64_t job_id, int64_t *end_ms, json_t **excerpt, GError **error);

/* A new array of the table's excerpts whose grace ends after `time_ms`. */
json_t *grace_outlasting(Db *db, int64_t table_id, int64_t time_ms, GError **error);

/* Ends the table's grace periods now. */
void grace_cut_short(DbConn *txn, int64_t table_id);
