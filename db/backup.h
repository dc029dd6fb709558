/*
 * A copy of the whole database that either kind can load. It follows the schema by itself.
 *
 * Each line is JSON: a heading; for each table, an object that names it and its columns, and then
 * an array for each row; and last the SHA-256 of all the lines before.
 */
#pragma once

#include <stdio.h>

#include "db/db.h"

#define BACKUP_MAGIC "{\"kochab-backup\":1,"
#define BACKUP_MAX_LINE_BYTES (64 << 20)

/* Writes one moment's state, and delays no writer. Counts the rows in `*rows`. */
bool db_backup(Db *db, FILE *out, int64_t *rows, GError **error);

/* Reads the file from its start. ERR_CORRUPT unless it is a whole backup, and no newer than we. */
bool db_backup_verify(FILE *in, GError **error);

typedef struct {
    int64_t made_ms; /* when the backup was taken */
    int64_t rows;
} Restored;

/*
 * In `txn`, makes the backup's schema, loads it while verifying as above, and migrates the result.
 * ERR_ALREADY_EXISTS if the database has a row. `txn` has the structure lock, which keeps a server
 * that starts now from setting up a realm of its own.
 */
bool db_restore(DbConn *txn, FILE *in, Restored *restored, GError **error);
