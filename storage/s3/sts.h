/* Temporary keys from STS. They last an hour, and come through the cache. */
#pragma once

#include "storage/s3/store.h"

#define STS_SESSION_MS HOUR_MS

/*
 * Keys that open `folders` and nothing else, on a store that has STS. Callers with different
 * `tenant` names never share a set.
 */
AwsKeys *sts_scoped_keys(const S3Store *store, const char *tenant, const GPtrArray *folders,
                         bool writable, GError **error);

/* The keys for a server's own I/O: those of the store's role, or with none the process's own. */
KeySource sts_server_keys;

/* Uncached: the keys of AWS_ROLE_ARN for an OIDC token. */
AwsKeys *sts_assume_web_identity(Aws *aws, const char *token, GError **error);
