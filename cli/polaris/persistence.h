/* Polaris's settings for where state is kept, which make sense only together. */
#pragma once

#include "db/db.h"

typedef struct {
    bool transient; /* nothing is to outlast the process */
    DbRetries retries;
} PolarisPersistence;

/*
 * `settings` are those of polaris_environment_read(). `*database` is the value of --database, which
 * is filled in if it is NULL. Fails with ERR_USAGE if they contradict it or each other.
 */
bool polaris_persistence_read(GTree *settings, char **database, PolarisPersistence *persistence,
                              GError **error);

/* The same, from the environment, for a command that opens the server's database. */
bool polaris_persistence_locate(char **database, GError **error);
