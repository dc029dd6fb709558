#include "client/rest.h"

#include "base/http.h"
#include "client/backoff.h"
#include "client/refusal.h"

/* Polaris refuses every scope that does not name a principal role. */
#define OAUTH_SCOPE "PRINCIPAL_ROLE:ALL"

#define MAX_BUSY_RETRIES 6
#define MAX_RETRY_AFTER_SECONDS 10

struct RestClient {
    HttpClient *http;
    char *uri;
    char *credential;
    char *warehouse;
    char *realm;
    char *authorization; /* the header's value; NULL until signed in */
    int64_t renew_at_ms;
    int64_t timeout_ms; /* 0 for the default */
    char *base;         /* URI/v1/PREFIX; NULL until the settings are fetched */
    char *prefix;
    char *separator; /* between a namespace's levels, encoded */
    json_t *defaults;
};

typedef struct {
    const char *method;
    const char *url;
    const char *content_type;
    const char *body;
    bool changes; /* it matters whether a request with no answer was carried out */
    const char *delegation;
} Request;

RestClient *rest_client_new(const char *uri, const char *credential, const char *warehouse)
{
    RestClient *client = g_new0(RestClient, 1);

    client->http = http_client_new();
    client->uri = g_strdup(uri);
    client->credential = g_strdup(credential);
    client->warehouse = g_strdup(warehouse);
    return client;
}

void rest_client_free(RestClient *client)
{
    http_client_free(client->http);
    g_free(client->uri);
    g_free(client->credential);
    g_free(client->warehouse);
    g_free(client->realm);
    g_free(client->authorization);
    g_free(client->base);
    g_free(client->prefix);
    g_free(client->separator);
    json_decref(client->defaults);
    g_free(client);
}

void rest_client_trust(RestClient *client, const char *ca_file)
{
    http_client_trust(client->http, ca_file);
}

void rest_client_use_token(RestClient *client, const char *token)
{
    g_free(client->authorization);
    client->authorization = token ? g_strconcat("Bearer ", token, NULL) : NULL;
}

void rest_client_use_realm(RestClient *client, const char *realm)
{
    g_free(client->realm);
    client->realm = g_strdup(realm);
}

void rest_client_be_patient(RestClient *client)
{
    client->timeout_ms = HOUR_MS;
}

static HttpResponse *send_once(RestClient *client, const Request *request, GError **error)
{
    g_autoptr(GBytes) body =
        request->body ? g_bytes_new_static(request->body, strlen(request->body)) : NULL;
    const HttpHeader headers[] = {
        { "Accept", "application/json" },
        { "Authorization", client->authorization },
        { "Content-Type", body ? request->content_type : NULL },
        { "Polaris-Realm", client->realm },
        { "X-Iceberg-Access-Delegation", request->delegation },
    };
    const HttpRequest http = {
        .method = request->method,
        .url = request->url,
        .headers = headers,
        .header_count = G_N_ELEMENTS(headers),
        .body = body,
        .max_bytes = REST_MAX_RESPONSE_BYTES,
        .timeout_ms = client->timeout_ms,
        .accept_gzip = true,
    };
    g_autoptr(GError) cause = NULL;
    HttpResponse *response = http_send(client->http, &http, &cause);
    if (response)
        return response;

    ErrorCode code = cause->code;
    if (request->changes && code == ERR_TOO_LARGE)
        code = ERR_OUTCOME_UNKNOWN;
    if (!request->changes && code == ERR_OUTCOME_UNKNOWN)
        code = ERR_UNAVAILABLE;
    return fail_null(error, code, "no answer from the catalog: %s", cause->message);
}

static void wait_as_asked(const HttpResponse *response, int failures)
{
    const char *seconds = http_response_header(response, "Retry-After");

    if (seconds)
        g_usleep(MIN(g_ascii_strtoull(seconds, NULL, 10), MAX_RETRY_AFTER_SECONDS) *
                 G_USEC_PER_SEC);
    backoff_pause(failures);
}

static json_t *read_answer(const HttpResponse *response, bool changes, GError **error)
{
    if (response->status < 200 || response->status > 299) {
        refusal_to_error(response, changes, error);
        return NULL;
    }
    if (g_bytes_get_size(response->body) == 0)
        return json_object();

    json_t *answer = json_parse_bytes(response->body, error);
    if (!answer)
        error_wrap(error, changes ? ERR_OUTCOME_UNKNOWN : ERR_CORRUPT,
                   "%s did not answer as an Iceberg catalog", response->url);
    return answer;
}

static json_t *exchange(RestClient *client, const Request *request, GError **error)
{
    for (int failures = 0;; failures++) {
        g_autoptr(HttpResponse) response = send_once(client, request, error);
        if (!response)
            return NULL;
        if (failures == MAX_BUSY_RETRIES || !refusal_invites_retry(response, request->changes))
            return read_answer(response, request->changes, error);
        wait_as_asked(response, failures);
    }
}

static char *sign_in_form(const char *credential)
{
    g_auto(GStrv) parts = g_strsplit(credential, ":", 2);
    GString *form = g_string_new("grant_type=client_credentials&scope=");

    g_string_append_uri_escaped(form, OAUTH_SCOPE, NULL, false);
    g_string_append(form, "&client_id=");
    g_string_append_uri_escaped(form, parts[0], NULL, false);
    g_string_append(form, "&client_secret=");
    g_string_append_uri_escaped(form, parts[1], NULL, false);
    return g_string_free(form, false);
}

static bool sign_in(RestClient *client, GError **error)
{
    g_autofree char *url = g_strconcat(client->uri, "/v1/oauth/tokens", NULL);
    g_autofree char *form = sign_in_form(client->credential);
    const Request request = { "POST", url, "application/x-www-form-urlencoded", form };
    const char *token = NULL;

    g_clear_pointer(&client->authorization, g_free);
    g_autoptr(json_t) answer = exchange(client, &request, error);
    if (!answer || !member_string(answer, "access_token", REQUIRED, &token, error)) {
        g_prefix_error(error, "cannot sign in: ");
        return false;
    }
    /* A token of unknown life is used until it is refused. */
    int64_t life_ms = CLAMP(json_get_int(answer, "expires_in"), 0, INT32_MAX) * SECOND_MS;
    client->renew_at_ms = life_ms ? clock_now_ms() + life_ms / 10 * 9 : INT64_MAX;
    client->authorization = g_strconcat("Bearer ", token, NULL);
    return true;
}

static json_t *exchange_without_credential(RestClient *client, const Request *request,
                                           GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *answer = exchange(client, request, &cause);

    if (error_is(cause, ERR_UNAUTHORIZED))
        g_prefix_error(&cause, "give --credential ID:SECRET, or a valid --token: ");
    if (!answer)
        g_propagate_error(error, g_steal_pointer(&cause));
    return answer;
}

static json_t *exchange_signed_in(RestClient *client, const Request *request, GError **error)
{
    if (!client->credential)
        return exchange_without_credential(client, request, error);

    if (client->authorization && clock_now_ms() < client->renew_at_ms) {
        g_autoptr(GError) cause = NULL;
        json_t *answer = exchange(client, request, &cause);
        if (answer)
            return answer;
        if (!error_is(cause, ERR_UNAUTHORIZED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
    return sign_in(client, error) ? exchange(client, request, error) : NULL;
}

static const char *setting(const json_t *config, const char *key, const char *fallback)
{
    const char *value = json_get_string(json_object_get(config, "overrides"), key);

    if (!value)
        value = json_get_string(json_object_get(config, "defaults"), key);
    return value ? value : fallback;
}

static bool configure(RestClient *client, GError **error)
{
    if (client->base)
        return true;

    g_autoptr(GString) url = g_string_new(client->uri);
    g_string_append(url, "/v1/config");
    if (client->warehouse) {
        g_string_append(url, "?warehouse=");
        g_string_append_uri_escaped(url, client->warehouse, NULL, false);
    }
    g_autoptr(json_t) config = exchange_signed_in(client, &(Request){ "GET", url->str }, error);
    if (!config)
        return false;

    /* The catalog sends the prefix and the separator already encoded. */
    const char *uri = json_get_string(json_object_get(config, "overrides"), "uri");
    client->prefix = g_strdup(setting(config, "prefix", ""));
    client->base = g_build_path("/", uri ? uri : client->uri, "v1", client->prefix, NULL);
    client->separator = g_strdup(setting(config, "namespace-separator", "%1F"));
    client->defaults = json_incref(json_object_get(config, "defaults")) ?: json_object();
    return true;
}

const json_t *rest_defaults(RestClient *client, GError **error)
{
    return configure(client, error) ? client->defaults : NULL;
}

const char *rest_prefix(RestClient *client, GError **error)
{
    return configure(client, error) ? client->prefix : NULL;
}

static json_t *call_url(RestClient *client, const char *method, const char *url, const json_t *body,
                        const char *delegation, GError **error)
{
    g_autofree char *text = body ? json_text(body) : NULL;
    bool changes = !g_str_equal(method, "GET") && !g_str_equal(method, "HEAD");
    const Request request = { method, url, "application/json", text, changes, delegation };

    return exchange_signed_in(client, &request, error);
}

static json_t *call(RestClient *client, const char *method, const char *path, const json_t *body,
                    const char *delegation, GError **error)
{
    if (!configure(client, error))
        return NULL;

    g_autofree char *url = g_build_path("/", client->base, path, NULL);
    return call_url(client, method, url, body, delegation, error);
}

json_t *rest_call_api(RestClient *client, const char *method, const char *path, const json_t *body,
                      GError **error)
{
    if (!g_str_has_suffix(client->uri, "/catalog"))
        return fail_null(error, ERR_USAGE,
                         "this command needs a Kochab server, whose URI ends in /api/catalog");

    g_autofree char *parent = g_path_get_dirname(client->uri);
    g_autofree char *url = g_strconcat(parent, "/", path, NULL);
    return call_url(client, method, url, body, NULL, error);
}

json_t *rest_call_kochab(RestClient *client, const char *method, const char *path,
                         const json_t *body, GError **error)
{
    g_autofree char *below_api = g_strconcat("kochab/v1/", path, NULL);

    return rest_call_api(client, method, below_api, body, error);
}

char *rest_path_with_query(const char *path, const json_t *query)
{
    GString *target = g_string_new(path);
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)query, name, value) {
        g_string_append_printf(target, "%c%s=", target->len == strlen(path) ? '?' : '&', name);
        g_string_append_uri_escaped(target, json_string_value(value), NULL, false);
    }
    return g_string_free(target, false);
}

json_t *rest_call(RestClient *client, const char *method, const char *path, const json_t *body,
                  GError **error)
{
    return call(client, method, path, body, NULL, error);
}

json_t *rest_get_with_keys(RestClient *client, const char *path, GError **error)
{
    return call(client, "GET", path, NULL, "vended-credentials", error);
}

char *rest_namespace_path(RestClient *client, const json_t *levels, GError **error)
{
    if (!configure(client, error))
        return NULL;

    GString *path = g_string_new("namespaces/");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        if (i > 0)
            g_string_append(path, client->separator);
        g_string_append_uri_escaped(path, json_string_value(json_array_get(levels, i)), NULL,
                                    false);
    }
    return g_string_free(path, false);
}

char *rest_namespace_parameter(const json_t *levels)
{
    GString *joined = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(levels); i++)
        g_string_append_printf(joined, "%s%s", i > 0 ? "\x1f" : "",
                               json_string_value(json_array_get(levels, i)));
    return g_string_free(joined, false);
}
