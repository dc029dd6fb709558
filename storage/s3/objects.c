#include "storage/s3/objects.h"

#include <zlib.h>

#include "storage/s3/address.h"
#include "storage/s3/element.h"

#define MAX_KEYS_PER_DELETE 1000

/* A call with what it borrows. */
typedef struct {
    AwsCall call;
    Address bucket;
    char *path;
    AwsKeys *keys;
} Prepared;

static void prepared_clear(Prepared *prepared)
{
    address_clear(&prepared->bucket);
    g_free(prepared->path);
    g_clear_pointer(&prepared->keys, aws_keys_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prepared, prepared_clear)

/* Fills in where `prepared->call` goes, and its keys. An empty `key` addresses the bucket. */
static bool prepare(Prepared *prepared, const S3Store *store, const char *bucket, const char *key,
                    GError **error)
{
    Address *address = &prepared->bucket;
    if (!address_of_service("s3", store->internal_endpoint, store->region, address, error) ||
        !address_add_bucket(address, bucket, store->path_style, error))
        return false;

    prepared->path = g_strconcat(address->path, *key || !*address->path ? "/" : "", key, NULL);
    prepared->keys = store->keys(store, error);
    prepared->call.service = "s3";
    prepared->call.region = store->region;
    prepared->call.origin = address->origin;
    prepared->call.path = prepared->path;
    prepared->call.keys = prepared->keys;
    return prepared->keys != NULL;
}

/* Returns the answer's body. `action` starts the message of an error. */
static GBytes *call_object(const S3Store *store, const Location *file, AwsCall call,
                           const char *action, GError **error)
{
    /* With no key, the same request would list or delete the bucket. */
    if (!*file->path)
        return fail_null(error, ERR_BAD_REQUEST, "%s is a bucket, not a file", file->text);

    g_auto(Prepared) prepared = { call };
    g_autoptr(HttpResponse) response = prepare(&prepared, store, file->authority, file->path, error)
                                           ? aws_call(store->aws, &prepared.call, error)
                                           : NULL;
    if (!response) {
        g_prefix_error(error, "%s %s: ", action, file->text);
        return NULL;
    }
    return g_bytes_ref(response->body);
}

#define READING "Failed to open input stream for file:"

GBytes *s3_read(const S3Store *store, const Location *file, size_t limit, GError **error)
{
    return call_object(store, file, (AwsCall){ .method = "GET", .max_bytes = limit }, READING,
                       error);
}

GBytes *s3_read_range(const S3Store *store, const Location *file, uint64_t offset, size_t length,
                      GError **error)
{
    /* HTTP has no way to say an empty range. */
    if (length == 0)
        return g_bytes_new(NULL, 0);

    g_autoptr(json_t) headers = json_pack(
        "{s:o}", "range", json_sprintf("bytes=%" PRIu64 "-%" PRIu64, offset, offset + length - 1));
    const AwsCall call = { .method = "GET", .headers = headers, .max_bytes = length };
    g_autoptr(GBytes) bytes = call_object(store, file, call, READING, error);
    if (bytes && g_bytes_get_size(bytes) != length)
        return fail_null(error, ERR_CORRUPT, "%s ends before the data wanted", file->text);
    return g_steal_pointer(&bytes);
}

/* S3 wants a checksum with a bulk delete, and some stores take only this one there. */
static json_t *content_md5(GBytes *body)
{
    unsigned char digest[16];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);

    g_checksum_update(md5, g_bytes_get_data(body, NULL), (gssize)g_bytes_get_size(body));
    g_checksum_get_digest(md5, digest, &length);
    g_autofree char *text = g_base64_encode(digest, length);
    return json_string(text);
}

/* A bucket that locks objects wants one with an upload too. AWS's SDKs send this, the fastest. */
static json_t *checksum_crc32(GBytes *body)
{
    uint32_t crc =
        GUINT32_TO_BE((uint32_t)crc32_z(0, g_bytes_get_data(body, NULL), g_bytes_get_size(body)));
    g_autofree char *text = g_base64_encode((const unsigned char *)&crc, sizeof crc);

    return json_string(text);
}

/* Not conditional: several stores refuse If-None-Match, and a retry must be able to repeat it. */
bool s3_create(const S3Store *store, const Location *file, GBytes *content, const char *sha256,
               GError **error)
{
    g_autoptr(json_t) headers = json_pack(
        "{s:s, s:s, s:o, s:s*, s:s*}", "content-type", "application/octet-stream",
        "x-amz-sdk-checksum-algorithm", "CRC32", "x-amz-checksum-crc32", checksum_crc32(content),
        "x-amz-server-side-encryption", store->kms_key ? "aws:kms" : NULL,
        "x-amz-server-side-encryption-aws-kms-key-id", store->kms_key);
    const AwsCall call = {
        .method = "PUT", .headers = headers, .body = content, .body_sha256 = sha256
    };
    g_autoptr(GBytes) answer = call_object(store, file, call, "Cannot write", error);

    return answer != NULL;
}

bool s3_delete(const S3Store *store, const Location *file, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) answer =
        call_object(store, file, (AwsCall){ .method = "DELETE" }, "Cannot delete", &failure);

    if (answer || error_is(failure, ERR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* The request succeeds as a whole even if every key in it fails. */
static bool check_deleted(const json_t *result, const char *bucket, GError **error)
{
    size_t index;
    json_t *refusal;

    json_array_foreach (element_children(result, "Error"), index, refusal) {
        const char *code = element_child_text(refusal, "Code") ?: "";

        if (!g_str_equal(code, "NoSuchKey"))
            return fail(error, g_str_equal(code, "AccessDenied") ? ERR_FORBIDDEN : ERR_STORE,
                        "Cannot delete s3://%s/%s: %s: %s", bucket,
                        element_child_text(refusal, "Key") ?: "", code,
                        element_child_text(refusal, "Message") ?: "");
    }
    return true;
}

static bool delete_batch(const S3Store *store, Location *const *files, size_t count, GError **error)
{
    GString *xml = g_string_new(
        "<Delete xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\"><Quiet>true</Quiet>");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *element =
            g_markup_printf_escaped("<Object><Key>%s</Key></Object>", files[i]->path);
        g_string_append(xml, element);
    }

    g_autoptr(GBytes) body = g_string_free_to_bytes(g_string_append(xml, "</Delete>"));
    g_autoptr(json_t) query = json_pack("{s:s}", "delete", "");
    g_autoptr(json_t) headers = json_pack("{s:s, s:o}", "content-type", "application/xml",
                                          "content-md5", content_md5(body));
    g_auto(Prepared) prepared = {
        { .method = "POST", .query = query, .headers = headers, .body = body }
    };
    if (!prepare(&prepared, store, files[0]->authority, "", error))
        return false;

    g_autoptr(json_t) result = aws_call_for_xml(store->aws, &prepared.call, "DeleteResult", error);
    return result && check_deleted(result, files[0]->authority, error);
}

bool s3_delete_all(const S3Store *store, const GPtrArray *files, GError **error)
{
    for (size_t start = 0, count; start < files->len; start += count) {
        Location *const *batch = (Location *const *)files->pdata + start;

        for (count = 1; start + count < files->len && count < MAX_KEYS_PER_DELETE; count++)
            if (!g_str_equal(batch[count]->authority, batch[0]->authority))
                break;
        if (count == 1 ? !s3_delete(store, batch[0], error)
                       : !delete_batch(store, batch, count, error))
            return false;
    }
    return true;
}

/*
 * We ask for form-encoded keys, since XML cannot hold every character. The page says if
 * they are.
 */
static char *listed_key(const json_t *page, const json_t *entry)
{
    g_autofree char *key = g_strdup(element_child_text(entry, "Key") ?: "");

    if (g_strcmp0(element_child_text(page, "EncodingType"), "url") != 0)
        return g_steal_pointer(&key);
    return g_uri_unescape_string(g_strdelimit(key, "+", ' '), NULL);
}

static int64_t listed_time(const json_t *entry)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_iso8601(element_child_text(entry, "LastModified") ?: "", NULL);

    return time ? g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000
                : INT64_MAX;
}

static bool visit_page(const json_t *page, S3Visitor *visit, void *context, GError **error)
{
    size_t index;
    json_t *entry;

    json_array_foreach (element_children(page, "Contents"), index, entry) {
        g_autofree char *key = listed_key(page, entry);

        if (!key || !*key)
            return fail(error, ERR_STORE, "A listing holds a key that cannot be read");

        int64_t size = g_ascii_strtoll(element_child_text(entry, "Size") ?: "0", NULL, 10);
        if (!visit(&(S3Object){ key, size, listed_time(entry) }, context, error))
            return false;
    }
    return true;
}

bool s3_list(const S3Store *store, const Location *folder, S3Visitor *visit, void *context,
             GError **error)
{
    g_autoptr(json_t) query = json_pack("{s:s, s:s, s:s+}", "list-type", "2", "encoding-type",
                                        "url", "prefix", folder->path, *folder->path ? "/" : "");

    for (;;) {
        g_auto(Prepared) prepared = { { .method = "GET", .query = query } };
        if (!prepare(&prepared, store, folder->authority, "", error))
            return false;

        g_autoptr(json_t) page =
            aws_call_for_xml(store->aws, &prepared.call, "ListBucketResult", error);
        if (!page || !visit_page(page, visit, context, error))
            return false;
        if (g_strcmp0(element_child_text(page, "IsTruncated"), "true") != 0)
            return true;

        const char *token = element_child_text(page, "NextContinuationToken");
        if (!token || g_strcmp0(token, json_get_string(query, "continuation-token")) == 0)
            return fail(error, ERR_STORE, "The listing of %s does not say where it goes on",
                        folder->text);
        json_object_set_new(query, "continuation-token", json_string(token));
    }
}
