#include "storage/s3/store.h"

const char *aws_variable(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

const char *aws_default_region(void)
{
    return aws_variable("AWS_REGION") ?: aws_variable("AWS_DEFAULT_REGION") ?: "us-east-1";
}

const char *aws_default_s3_endpoint(void)
{
    return aws_variable("AWS_ENDPOINT_URL_S3") ?: aws_variable("AWS_ENDPOINT_URL");
}

static const char *setting(const json_t *settings, const char *key)
{
    const char *value = json_get_string(settings, key);

    return value && *value ? value : NULL;
}

S3Store *s3_store_new(Aws *aws, const json_t *settings, KeySource *keys, void *context)
{
    S3Store *store = g_atomic_rc_box_new0(S3Store);

    store->aws = aws;
    store->keys = keys;
    store->context = context;
    store->settings = json_incref((json_t *)settings);
    store->region = setting(settings, "region") ?: aws_default_region();
    store->endpoint = setting(settings, "endpoint");
    store->internal_endpoint = setting(settings, "endpointInternal") ?: store->endpoint;
    store->sts_endpoint = setting(settings, "stsEndpoint") ?: store->internal_endpoint;
    store->role_arn = setting(settings, "roleArn");
    store->kms_key = setting(settings, "currentKmsKey");
    store->path_style = json_is_true(json_object_get(settings, "pathStyleAccess"));
    /* AWS needs a role to assume. MinIO and its like narrow the caller's own rights. */
    store->has_sts = !json_is_true(json_object_get(settings, "stsUnavailable")) &&
                     (store->role_arn || store->sts_endpoint);
    return store;
}

S3Store *s3_store_ref(const S3Store *store)
{
    return g_atomic_rc_box_acquire((S3Store *)store);
}

static void store_clear(void *store)
{
    json_decref(((S3Store *)store)->settings);
}

void s3_store_unref(S3Store *store)
{
    g_atomic_rc_box_release_full(store, store_clear);
}
