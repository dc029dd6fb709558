#include "storage/s3/aws_call.h"

#include "base/digest.h"
#include "base/lock.h"
#include "storage/s3/element.h"
#include "storage/s3/sigv4.h"

#define MAX_IDLE_CLIENTS 32
#define MAX_DOCUMENT_BYTES ((size_t)8 * 1024 * 1024)

#define MAX_TRIES 5
#define CONNECT_TIMEOUT_MS (3 * SECOND_MS)
#define STALL_TIMEOUT_MS (10 * SECOND_MS)
#define TRANSFER_TIMEOUT_MS (2 * MINUTE_MS)
/* No new try starts after this long. */
#define RETRY_WINDOW_MS (15 * SECOND_MS)

struct Aws {
    KeyCache *keys;
    pthread_mutex_t mutex;
    GQueue idle; /* of HttpClient, most recently used first */
};

Aws *aws_new(void)
{
    Aws *aws = g_new0(Aws, 1);

    aws->keys = key_cache_new();
    pthread_mutex_init(&aws->mutex, NULL);
    return aws;
}

void aws_free(Aws *aws)
{
    key_cache_free(aws->keys);
    g_queue_clear_full(&aws->idle, (GDestroyNotify)http_client_free);
    pthread_mutex_destroy(&aws->mutex);
    g_free(aws);
}

KeyCache *aws_key_cache(Aws *aws)
{
    return aws->keys;
}

/* Nobody waits for a client, so a slow store cannot hold up calls to another. */
static HttpClient *take_client(Aws *aws)
{
    LOCK_GUARD(&aws->mutex);

    return g_queue_pop_head(&aws->idle) ?: http_client_new();
}

static void keep_client(Aws *aws, HttpClient *client)
{
    g_autoptr(HttpClient) surplus = NULL; /* closed after the lock is released */
    LOCK_GUARD(&aws->mutex);

    g_queue_push_head(&aws->idle, client);
    if (aws->idle.length > MAX_IDLE_CLIENTS)
        surplus = g_queue_pop_tail(&aws->idle);
}

static json_t *signed_headers(const AwsCall *call, const char *path, const char *query)
{
    json_t *headers = call->headers ? json_copy((json_t *)call->headers) : json_object();
    if (!call->keys)
        return headers;

    size_t size = 0;
    const void *body = call->body ? g_bytes_get_data(call->body, &size) : NULL;
    g_autofree char *hash = g_strdup(call->body_sha256) ?: sha256_hex(size ? body : "", size);
    const SigV4Request request = { call->service, call->region, call->method, path, query, hash };
    json_object_set_new(headers, "host", json_string(strstr(call->origin, "://") + strlen("://")));
    json_object_set_new(headers, "x-amz-content-sha256", json_string(hash));
    sigv4_sign(&request, headers, call->keys, clock_now_ms());
    return headers;
}

static HttpResponse *send_once(Aws *aws, const AwsCall *call, GError **error)
{
    g_autofree char *path = sigv4_encode_path(call->path);
    g_autofree char *query = sigv4_encode_query(call->query);
    g_autofree char *url = g_strconcat(call->origin, path, *query ? "?" : "", query, NULL);
    g_autoptr(json_t) headers = signed_headers(call, path, query);
    g_autofree HttpHeader *lines = g_new(HttpHeader, json_object_size(headers));
    HttpRequest request = {
        .method = call->method,
        .url = url,
        .headers = lines,
        .body = call->body,
        .connect_timeout_ms = CONNECT_TIMEOUT_MS,
        .timeout_ms = TRANSFER_TIMEOUT_MS,
        .stall_timeout_ms = STALL_TIMEOUT_MS,
        /* An error document may be longer than the range that was asked for. */
        .max_bytes = MAX(call->max_bytes, MAX_DOCUMENT_BYTES),
        .refuse_link_local = true,
    };
    const char *name;
    json_t *value;
    json_object_foreach (headers, name, value)
        lines[request.header_count++] = (HttpHeader){ name, json_string_value(value) };

    HttpClient *client = take_client(aws);
    HttpResponse *response = http_send(client, &request, error);
    keep_client(aws, client);
    return response;
}

/* ERR_STORE marks what another try may cure. */
static ErrorCode classify(int status, const char *code)
{
    static const char *const passing[] = { "RequestTimeout", "Throttling", "IDPCommunicationError",
                                           NULL };

    if (status >= 500 || status == 429 || status == 408 || g_strv_contains(passing, code))
        return ERR_STORE;
    if (g_str_equal(code, "NoSuchKey"))
        return ERR_NOT_FOUND;
    if (g_str_equal(code, "InvalidRange"))
        return ERR_CORRUPT;
    if (status == 401 || status == 403)
        return ERR_FORBIDDEN;
    return status < 400 ? ERR_UNPROCESSABLE : ERR_BAD_REQUEST;
}

static bool check_status(const AwsCall *call, const HttpResponse *response, GError **error)
{
    if (response->status / 100 == 2)
        return true;

    /* STS wraps the element that S3 sends bare. Its other children may repeat what was signed. */
    g_autoptr(json_t) tree = element_tree_parse(response->body, NULL);
    const json_t *reason = element_child(element_child(tree, "ErrorResponse") ?: tree, "Error");
    const char *code = element_child_text(reason, "Code") ?: "";
    const char *message = element_child_text(reason, "Message") ?: "it gave no reason";
    /* So may the lines after the message's first, session token and all. */
    int length = (int)MIN(strcspn(message, "\n"), 500);
    return fail(error, classify(response->status, code), "%s answered %d %.100s: %.*s",
                call->origin, response->status, code, length, message);
}

HttpResponse *aws_call(Aws *aws, const AwsCall *call, GError **error)
{
    int64_t last_start = g_get_monotonic_time() + RETRY_WINDOW_MS * 1000;

    for (int tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(HttpResponse) response = send_once(aws, call, &failure);

        if (response && check_status(call, response, &failure)) {
            if (call->max_bytes && g_bytes_get_size(response->body) > call->max_bytes)
                return fail_null(error, ERR_TOO_LARGE, "it is over the limit of %zu bytes",
                                 call->max_bytes);
            return g_steal_pointer(&response);
        }
        /* To our callers, those two codes would speak of the database. */
        if (error_is(failure, ERR_UNAVAILABLE) || error_is(failure, ERR_OUTCOME_UNKNOWN))
            failure->code = ERR_STORE;
        if (!error_is(failure, ERR_STORE) || tries == MAX_TRIES ||
            g_get_monotonic_time() > last_start) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_usleep((gulong)g_random_int_range(0, 50000 << tries));
    }
}

json_t *aws_call_for_xml(Aws *aws, const AwsCall *call, const char *root, GError **error)
{
    g_autoptr(HttpResponse) response = aws_call(aws, call, error);
    if (!response)
        return NULL;

    g_autoptr(json_t) tree = element_tree_parse(response->body, NULL);
    if (!element_child(tree, root))
        return fail_null(error, ERR_STORE, "%s did not answer with a %s", call->origin, root);
    return json_incref(element_child(tree, root));
}
