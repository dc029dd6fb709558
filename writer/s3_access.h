/* The writer's way to one table on S3: the store that the catalog names, and the keys it vends. */
#pragma once

#include "client/tables.h"
#include "storage/s3/store.h"

typedef struct S3Access S3Access;

/* Makes no request. Both arguments must outlive it. */
S3Access *s3_access_new(RestClient *client, const TableName *name);
void s3_access_free(S3Access *access);

/*
 * A new store, which renews its keys for as long as `access` lives. If the catalog vends none, they
 * are the user's own. `folders` names all that the keys must open; when it changes, so do they.
 */
S3Store *s3_access_store(S3Access *access, const char *folders, GError **error);

/* After a refusal by the store: the keys may be older than a grant, or than a move of the table. */
void s3_access_forget(S3Access *access);
