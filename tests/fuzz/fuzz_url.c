/* Request targets: the path against the route table, and the query, which forms share. */
#include "server/route.h"
#include "server/url.h"
#include "tests/fuzz/fuzz.h"

/* Each value is text without NUL, and survives being encoded and decoded again. */
static void assert_decoded(json_t *values)
{
    const char *name;
    json_t *value;

    json_object_foreach (values, name, value) {
        g_autofree char *encoded = g_uri_escape_string(json_string_value(value), NULL, false);
        g_autofree char *decoded = url_decode(encoded, strlen(encoded), true, NULL);

        g_assert_cmpuint(json_string_length(value), ==, strlen(json_string_value(value)));
        g_assert_cmpstr(decoded, ==, json_string_value(value));
    }
}

static bool route_as(const char *method, const char *target)
{
    g_autofree char *path = g_strndup(target, strcspn(target, "?"));
    Service service = { 0 };
    features_parse(&service.settings.features, NULL, NULL);

    Request request = { .method = (char *)method, .path = path, .call.service = &service };
    g_autoptr(GError) error = NULL;
    bool routed = route_request(&request, &error);

    if (routed)
        assert_decoded(request.params);
    else
        g_assert_true(error && g_utf8_validate(error->message, -1, NULL));
    json_decref(request.params);
    return routed;
}

bool fuzz_input(GBytes *input)
{
    g_autofree char *target = input_text(input);
    size_t size = 0;
    const char *bytes = g_bytes_get_data(input, &size);
    size_t start = MIN(strcspn(target, "?") + 1, size);
    g_autoptr(json_t) query = url_parse_form(size ? bytes + start : "", size - start, NULL);
    bool routed = route_as("GET", target);

    assert_decoded(query);
    return (route_as("POST", target) || routed) && query;
}

void fuzz_seeds(GPtrArray *seeds)
{
    static const char *const targets[] = {
        "/api/catalog/v1/config?warehouse=a+b%C3%A9&flag",
        "/polaris/api/catalog/v1/c/namespaces/a%1Fb/tables/t%2F1/?snapshots=refs&pageToken=",
        "/api/catalog/v1/oauth/tokens?grant_type=client_credentials&&scope=A%3AB",
        NULL,
    };

    seed_texts(seeds, targets);
}
