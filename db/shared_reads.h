/* Sends the reads that wait at the same time as one batch. Nothing outside db/ includes this. */
#pragma once

#include "db/db.h"

typedef struct SharedReads SharedReads;

SharedReads *shared_reads_new(Db *db);
void shared_reads_free(SharedReads *reads);

/* Has the contract of db_read(). */
DbRows *shared_reads_run(SharedReads *reads, const char *sql, const DbParam *params,
                         GError **error);
