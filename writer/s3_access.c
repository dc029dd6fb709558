#include "writer/s3_access.h"

#include "base/text.h"
#include "storage/s3/own_keys.h"

struct S3Access {
    RestClient *client;
    const TableName *name;
    Aws *aws;
    KeyCache *keys; /* holds one set, for `folders` */
    char *folders;
    json_t *config; /* the table's, as of the last fetch of keys */
};

S3Access *s3_access_new(RestClient *client, const TableName *name)
{
    S3Access *access = g_new(S3Access, 1);

    *access = (S3Access){ client, name, aws_new(), key_cache_new() };
    return access;
}

void s3_access_free(S3Access *access)
{
    aws_free(access->aws);
    key_cache_free(access->keys);
    g_free(access->folders);
    json_decref(access->config);
    g_free(access);
}

void s3_access_forget(S3Access *access)
{
    key_cache_free(access->keys);
    access->keys = key_cache_new();
}

static AwsKeys *vended_keys(const json_t *config, GError **error)
{
    const char *end = json_get_string(config, "s3.session-token-expires-at-ms") ?: "0";

    return aws_keys_new(json_get_string(config, "s3.access-key-id"),
                        json_get_string(config, "s3.secret-access-key"),
                        json_get_string(config, "s3.session-token"),
                        MAX(g_ascii_strtoll(end, NULL, 10), 0), "the catalog", error);
}

static AwsKeys *fetch_keys(const void *context, GError **error)
{
    S3Access *access = (S3Access *)context;
    g_autoptr(GError) refusal = NULL;
    json_t *config = rest_load_config(access->client, access->name, true, &refusal);

    /* This is how Polaris says that it has no keys to vend. */
    if (error_is(refusal, ERR_BAD_REQUEST) || error_is(refusal, ERR_ILLEGAL_ARGUMENT))
        config = rest_load_config(access->client, access->name, false, NULL);
    if (!config) {
        g_propagate_prefixed_error(error, g_steal_pointer(&refusal), "cannot get keys for S3: ");
        return NULL;
    }
    json_decref(access->config);
    access->config = config;
    if (json_object_get(config, "s3.access-key-id"))
        return vended_keys(config, error);

    AwsKeys *own = aws_own_keys(access->aws, error);
    if (!own)
        g_prefix_error(error, "%s: ", refusal ? refusal->message : "the catalog vends no keys");
    return own;
}

static AwsKeys *current_keys(S3Access *access, GError **error)
{
    return key_cache_get(access->keys, "table", fetch_keys, access, error);
}

static AwsKeys *keys_for_store(const S3Store *store, GError **error)
{
    return current_keys(store->context, error);
}

/* Turns Iceberg's names for the settings into those of a store. */
static json_t *store_settings(const json_t *config, GError **error)
{
    const char *encryption = json_get_string(config, "s3.sse.type") ?: "none";
    const char *kms_key =
        g_str_equal(encryption, "kms") ? json_get_string(config, "s3.sse.key") : NULL;
    if (!kms_key && !g_str_equal(encryption, "none"))
        return fail_null(error, ERR_UNSUPPORTED,
                         "s3.sse.type is %s, and ingest encrypts only with kms and an s3.sse.key",
                         encryption);

    const char *endpoint = json_get_string(config, "s3.endpoint");
    const char *style = json_get_string(config, "s3.path-style-access");
    bool path_style = style ? text_is_true(style) : !endpoint && aws_default_s3_endpoint();
    return json_pack(
        "{ss* ss* ss* sb}", "endpoint", endpoint ?: aws_default_s3_endpoint(), "region",
        json_get_string(config, "client.region") ?: json_get_string(config, "s3.region"),
        "currentKmsKey", kms_key, "pathStyleAccess", path_style);
}

S3Store *s3_access_store(S3Access *access, const char *folders, GError **error)
{
    if (g_strcmp0(folders, access->folders) != 0) {
        s3_access_forget(access);
        g_free(access->folders);
        access->folders = g_strdup(folders);
    }

    /* The settings come with the keys. */
    g_autoptr(AwsKeys) keys = current_keys(access, error);
    g_autoptr(json_t) settings = keys ? store_settings(access->config, error) : NULL;
    return settings ? s3_store_new(access->aws, settings, keys_for_store, access) : NULL;
}
