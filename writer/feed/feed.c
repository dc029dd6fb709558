#include "writer/feed/feed.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/http_url.h"
#include "writer/feed/document.h"
#include "writer/feed/entries.h"

#define ACCEPTED_TYPES                                                                             \
    "application/atom+xml, application/rss+xml, application/feed+json, application/rdf+xml, "      \
    "application/xml;q=0.9, text/xml;q=0.9, */*;q=0.1"

static bool read_entries(Feed *feed, GBytes *bytes, const char *encoding, const char *url,
                         GError **error)
{
    feed->entries = feed_document_read(bytes, encoding, url, error);
    if (!feed->entries)
        g_prefix_error(error, "%s: ", feed->name);
    return feed->entries != NULL;
}

/* The charset parameter of the response's Content-Type, or NULL. */
static char *charset_of(const HttpResponse *response)
{
    const char *type = http_response_header(response, "Content-Type");
    const char *parameter = type ? strcasestr(type, "charset=") : NULL;
    if (!parameter)
        return NULL;

    const char *value = parameter + strlen("charset=");
    value += strspn(value, "\"' ");
    return entry_text(value, strcspn(value, "\"';, "));
}

static HttpResponse *download(HttpClient *http, const char *url, const FeedOptions *options,
                              GError **error)
{
    const HttpHeader headers[] = {
        { "Accept", ACCEPTED_TYPES },
        { "If-None-Match", options->etag },
        { "If-Modified-Since", options->last_modified },
    };
    const HttpRequest request = {
        .url = url,
        .headers = headers,
        .header_count = G_N_ELEMENTS(headers),
        .max_bytes = FEED_MAX_BYTES,
        .accept_gzip = true,
        .follow_redirects = true,
    };

    return http_send(http, &request, error);
}

/* A validator that can be sent back, or NULL. */
static char *validator(const HttpResponse *response, const char *header)
{
    const char *value = http_response_header(response, header);
    return value && *value && !strchr(value, '\r') ? g_strdup(value) : NULL;
}

static bool read_url(Feed *feed, HttpClient *http, const char *url, const FeedOptions *options,
                     GError **error)
{
    feed->name = http_url_without_credentials(url);
    g_autoptr(HttpResponse) response = download(http, url, options, error);
    if (!response)
        return false;

    if (response->status == 304 && (options->etag || options->last_modified)) {
        feed->unchanged = true;
        feed->entries = entries_new();
        feed->etag = g_strdup(options->etag);
        feed->last_modified = g_strdup(options->last_modified);
        return true;
    }
    /* 203 is a proxy's 200. */
    if (response->status != 200 && response->status != 203)
        return fail(error, ERR_IO, "%s: the server answered with HTTP status %d", feed->name,
                    response->status);

    g_autofree char *charset = charset_of(response);
    feed->etag = validator(response, "ETag");
    feed->last_modified = validator(response, "Last-Modified");
    return read_entries(feed, response->body, options->encoding ?: charset, response->url, error);
}

static bool fail_to_find(const char *path, int cause, GError **error)
{
    /* It may be a URL whose "https://" is missing or mistyped. */
    g_autofree char *shown =
        strchr(path, ':') ? http_url_without_credentials(path) : g_strdup(path);

    return fail(error, cause == ENOENT ? ERR_NOT_FOUND : ERR_IO, "%s: %s", shown,
                g_strerror(cause));
}

static bool read_file(Feed *feed, const char *path, const FeedOptions *options, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_to_find(path, errno, error);
    /* A pipe has no lasting name by which to know its entries next time. */
    if (!S_ISREG(status.st_mode))
        return fail(error, ERR_BAD_REQUEST, "%s: not a regular file", path);
    if ((size_t)status.st_size > FEED_MAX_BYTES)
        return fail(error, ERR_TOO_LARGE, "%s: the file is over the limit of %zu bytes", path,
                    FEED_MAX_BYTES);

    feed->name = realpath(path, NULL);
    if (!feed->name)
        return fail_to_find(path, errno, error);

    char *contents = NULL;
    size_t length = 0;
    if (!g_file_get_contents(feed->name, &contents, &length, error))
        return error_wrap(error, ERR_IO, "%s", path);

    g_autoptr(GBytes) bytes = g_bytes_new_take(contents, length);
    return read_entries(feed, bytes, options->encoding, NULL, error);
}

Feed *feed_read(HttpClient *http, const char *source, const FeedOptions *options, GError **error)
{
    g_autoptr(Feed) feed = g_new0(Feed, 1);
    bool read = strstr(source, "://") ? read_url(feed, http, source, options, error)
                                      : read_file(feed, source, options, error);
    if (!read)
        return NULL;
    if (!g_utf8_validate(feed->name, -1, NULL))
        return fail_null(error, ERR_BAD_REQUEST, "%s: a feed's name must be UTF-8", feed->name);
    return g_steal_pointer(&feed);
}

void feed_free(Feed *feed)
{
    g_free(feed->name);
    g_clear_pointer(&feed->entries, g_ptr_array_unref);
    g_free(feed->etag);
    g_free(feed->last_modified);
    g_free(feed);
}
