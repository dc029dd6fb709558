/* One S3 service, with its settings and the source of the keys that reach it. */
#pragma once

#include "storage/s3/aws_call.h"

typedef struct S3Store S3Store;

typedef AwsKeys *KeySource(const S3Store *store, GError **error);

/* Immutable and reference-counted. Each text may be NULL, unless it says otherwise. */
struct S3Store {
    Aws *aws;
    KeySource *keys;
    void *context; /* for `keys` */

    json_t *settings;
    const char *region;            /* never NULL */
    const char *endpoint;          /* as clients reach it; NULL for AWS itself */
    const char *internal_endpoint; /* as this process does */
    const char *sts_endpoint;
    const char *role_arn;
    const char *kms_key; /* new objects are encrypted with it */
    bool path_style;
    bool has_sts;
};

/* `settings` has the members of Polaris's AwsStorageConfigInfo. `aws` must outlive the store. */
S3Store *s3_store_new(Aws *aws, const json_t *settings, KeySource *keys, void *context);
S3Store *s3_store_ref(const S3Store *store);
void s3_store_unref(S3Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Store, s3_store_unref)

/* An environment variable, or NULL if it is unset or empty. */
const char *aws_variable(const char *name);

/* From AWS_REGION or AWS_DEFAULT_REGION, else us-east-1. */
const char *aws_default_region(void);

/* From AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL, else NULL. */
const char *aws_default_s3_endpoint(void);
