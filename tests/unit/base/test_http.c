#include <arpa/inet.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/http.h"
#include "base/http_url.h"
#include "tests/unit/harness.h"

#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define MOVED "HTTP/1.1 302 Found\r\nLocation: /new\r\nX-Old: 1\r\nContent-Length: 0\r\n\r\n"
#define HANG_UP ""

/* A loopback server that answers each request with the next reply of a script. */
typedef struct {
    const char *const *script;
    int listener;
    char *url;
    pthread_t thread;
    int connections;
    GString *received;
} Peer;

/* Bodies in these tests are empty or end in a blank line, so one marks a request's end. */
static bool receive_request(int connection, GString *received)
{
    char buffer[4096];

    do {
        ssize_t length = read(connection, buffer, sizeof buffer);
        if (length <= 0)
            return false;
        g_string_append_len(received, buffer, length);
    } while (!g_str_has_suffix(received->str, "\r\n\r\n"));
    return true;
}

static void *serve(void *data)
{
    Peer *peer = data;
    int connection;

    while ((connection = accept(peer->listener, NULL, NULL)) >= 0) {
        peer->connections++;
        while (receive_request(connection, peer->received)) {
            if (!*peer->script)
                continue;
            const char *reply = *peer->script++;
            if (send(connection, reply, strlen(reply), MSG_NOSIGNAL) <= 0)
                break;
        }
        close(connection);
    }
    return NULL;
}

/* Holds a port that refuses connections until listen() is called. */
static int bind_loopback(char **url)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    *url = g_strdup_printf("http://user:secret@127.0.0.1:%d/a/../b", ntohs(address.sin_port));
    return listener;
}

static Peer peer;
static HttpClient *client;

/* After the script's last reply, the peer stays silent. */
static void start(const char *const *script)
{
    peer = (Peer){ .script = script, .received = g_string_new(NULL) };
    peer.listener = bind_loopback(&peer.url);
    ck_assert_int_eq(listen(peer.listener, 4), 0);
    ck_assert_int_eq(pthread_create(&peer.thread, NULL, serve, &peer), 0);
    client = http_client_new();
}

/* Gives all that the peer received. */
static char *stop(void)
{
    http_client_free(client);
    shutdown(peer.listener, SHUT_RDWR);
    pthread_join(peer.thread, NULL);
    close(peer.listener);
    g_free(peer.url);
    return g_string_free(peer.received, false);
}

static HttpResponse *send_ok(HttpRequest request)
{
    g_autoptr(GError) error = NULL;
    request.url = peer.url;
    HttpResponse *response = http_send(client, &request, &error);

    assert_ok(response != NULL, error);
    return response;
}

static void assert_fails(HttpRequest request, ErrorCode code, const char *message)
{
    g_autoptr(GError) error = NULL;
    request.url = request.url ?: peer.url;

    ck_assert_ptr_null(http_send(client, &request, &error));
    ck_assert_ptr_null(strstr(error->message, "secret"));
    assert_error(&error, code, message);
}

START_TEST(requests_share_a_connection_and_nothing_else)
{
    start(
        (const char *[]){ OK, "HTTP/1.1 404 No\r\nETag:  x \r\nContent-Length: 0\r\n\r\n", NULL });
    const HttpHeader headers[] = { { "Content-Type", "a/b" }, { "Empty", "" }, { "Unset", NULL } };
    g_autoptr(GBytes) body = g_bytes_new_static("body\r\n\r\n", 8);
    g_autoptr(HttpResponse) first = send_ok(
        (HttpRequest){ .method = "PUT", .headers = headers, .header_count = 3, .body = body });
    g_autoptr(HttpResponse) second = send_ok((HttpRequest){ 0 });
    g_autofree char *received = stop();

    ck_assert_int_eq(peer.connections, 1);
    ck_assert(g_pattern_match_simple("PUT /a/../b *Basic dXNlcjpzZWNyZXQ=\r\n*"
                                     "Content-Type: a/b\r\nEmpty:\r\n*\r\nbody\r\n\r\nGET /*",
                                     received));
    ck_assert_ptr_null(strstr(received, "Unset"));
    ck_assert_ptr_null(strstr(strstr(received, "GET /"), "Content-"));
    ck_assert_mem_eq(g_bytes_get_data(first->body, NULL), "ok", 2);
    ck_assert_int_eq(second->status, 404);
    ck_assert_pstr_eq(http_response_header(second, "etag"), "x");
    ck_assert_uint_eq(g_bytes_get_size(second->body), 0);
}
END_TEST

START_TEST(a_post_that_gets_no_reply_is_not_sent_again)
{
    start((const char *[]){ OK, HANG_UP, OK, NULL });
    http_response_free(send_ok((HttpRequest){ 0 }));
    assert_fails((HttpRequest){ .method = "POST" }, ERR_OUTCOME_UNKNOWN, "connection closed");
    g_autofree char *received = stop();

    ck_assert_ptr_nonnull(strstr(received, "POST"));
    ck_assert_ptr_eq(strstr(received, "POST"), g_strrstr(received, "POST"));
}
END_TEST

START_TEST(a_get_survives_the_loss_of_a_kept_connection)
{
    start((const char *[]){ OK, HANG_UP, OK, NULL });
    http_response_free(send_ok((HttpRequest){ 0 }));
    g_autoptr(HttpResponse) response = send_ok((HttpRequest){ 0 });
    g_free(stop());

    ck_assert_int_eq(response->status, 200);
}
END_TEST

START_TEST(redirects_are_followed_only_when_asked_for)
{
    start((const char *[]){ MOVED, MOVED, OK, NULL });
    g_autoptr(HttpResponse) stayed = send_ok((HttpRequest){ 0 });
    g_autoptr(HttpResponse) moved = send_ok((HttpRequest){ .follow_redirects = true });
    g_free(stop());

    ck_assert_int_eq(stayed->status, 302);
    ck_assert(g_pattern_match_simple("http://127.0.0.1:*/new", moved->url));
    ck_assert_ptr_null(http_response_header(moved, "X-Old"));
}
END_TEST

START_TEST(the_error_tells_whether_the_request_may_have_arrived)
{
    g_autofree char *closed = NULL;
    int unused = bind_loopback(&closed);

    start((const char *[]){ OK, NULL });
    assert_fails((HttpRequest){ .url = closed }, ERR_UNAVAILABLE, "cannot reach http://127.0.0.1");
    assert_fails((HttpRequest){ .max_bytes = 1 }, ERR_TOO_LARGE, "limit of 1 bytes");
    assert_fails((HttpRequest){ .timeout_ms = 500 }, ERR_OUTCOME_UNKNOWN, "timed out");
    g_free(stop());
    close(unused);
}
END_TEST

START_TEST(a_bad_header_or_url_sends_nothing)
{
    const HttpHeader bad[] = { { "A", "secret\r\nB: c" }, { "A", "\n" }, { "A: b\r\nC", "d" } };

    start((const char *[]){ OK, NULL });
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_fails((HttpRequest){ .headers = &bad[i], .header_count = 1 }, ERR_BAD_REQUEST,
                     "header");
    assert_fails((HttpRequest){ .url = "file:///absent" }, ERR_BAD_REQUEST, "not a valid http");
    g_free(stop());
    ck_assert_int_eq(peer.connections, 0);
}
END_TEST

START_TEST(loopback_is_never_reached_through_a_proxy)
{
    g_autofree char *proxy = NULL;
    int unused = bind_loopback(&proxy);
    g_setenv("http_proxy", proxy, true);
    g_unsetenv("no_proxy");
    g_unsetenv("NO_PROXY");

    start((const char *[]){ OK, NULL });
    g_autoptr(HttpResponse) response = send_ok((HttpRequest){ 0 });
    g_free(stop());
    close(unused);
    ck_assert_int_eq(response->status, 200);
}
END_TEST

START_TEST(credentials_leave_a_url_and_the_rest_stays)
{
    static const char *const cases[][2] = {
        { "https://user:secret@example.com/a", "https://example.com/a" },
        { "https://token@example.com", "https://example.com" },
        { "https://user:se@cret@example.com/", "https://example.com/" },
        { "https://user:se/cr#et@example.com/", "https://example.com/" },
        { "ftp://user:secret@example.com/", "ftp://example.com/" },
        { "user:secret@example.com/a", "example.com/a" },
        { "HTTPS://Example.com:443/@a/../b?c=d@e", "HTTPS://Example.com:443/@a/../b?c=d@e" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shown = http_url_without_credentials(cases[i][0]);
        ck_assert_str_eq(shown, cases[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, requests_share_a_connection_and_nothing_else);
    tcase_add_test(tests, a_post_that_gets_no_reply_is_not_sent_again);
    tcase_add_test(tests, a_get_survives_the_loss_of_a_kept_connection);
    tcase_add_test(tests, redirects_are_followed_only_when_asked_for);
    tcase_add_test(tests, the_error_tells_whether_the_request_may_have_arrived);
    tcase_add_test(tests, a_bad_header_or_url_sends_nothing);
    tcase_add_test(tests, loopback_is_never_reached_through_a_proxy);
    tcase_add_test(tests, credentials_leave_a_url_and_the_rest_stays);
}
