#include "writer/feed/json_feed.h"

#include "base/json.h"

/* Numbers count as text, as the specification asks for ids. */
static char *text_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    if (json_is_number(value))
        return json_text(value);
    if (!json_is_string(value))
        return NULL;
    return entry_text(json_string_value(value), json_string_length(value));
}

static char *read_person(const json_t *person)
{
    if (json_is_string(person))
        return entry_text(json_string_value(person), json_string_length(person));
    return text_of(person, "name");
}

static char *read_authors(const json_t *object)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const json_t *authors = json_object_get(object, "authors");

    for (size_t i = 0; i < json_array_size(authors); i++) {
        g_autofree char *name = read_person(json_array_get(authors, i));
        entry_authors_append(names, name);
    }
    return entry_text(names->str, names->len) ?: read_person(json_object_get(object, "author"));
}

/* Refuses a value that text_of() would silently drop. */
static bool check_item(const json_t *item, GError **error)
{
    static const char *const keys[] = {
        "id",           "url",          "external_url",   "title",         "summary",
        "content_html", "content_text", "date_published", "date_modified",
    };

    if (!json_is_object(item))
        return fail(error, ERR_BAD_REQUEST, "it is not an object");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(item, keys[i]);
        if (json_is_object(value) || json_is_array(value) || json_is_true(value))
            return fail(error, ERR_BAD_REQUEST, "\"%s\" is not a string", keys[i]);
    }
    return true;
}

static FeedEntry read_item(const json_t *item, const char *url, const char *feed_authors)
{
    g_autofree char *link = text_of(item, "url") ?: text_of(item, "external_url");

    return (FeedEntry){
        .id = text_of(item, "id"),
        .title = text_of(item, "title"),
        .link = entry_link(url, link),
        .summary = text_of(item, "summary"),
        .content = text_of(item, "content_html") ?: text_of(item, "content_text"),
        .author = read_authors(item) ?: g_strdup(feed_authors),
        .published_text = text_of(item, "date_published") ?: text_of(item, "date_modified"),
    };
}

bool json_feed_read(const char *text, size_t length, const char *url, EntryList *list,
                    GError **error)
{
    if (length > JSON_FEED_MAX_BYTES)
        return fail(error, ERR_TOO_LARGE, "the JSON is over the limit of %zu bytes",
                    JSON_FEED_MAX_BYTES);

    g_autoptr(json_t) feed = json_parse(text, length, error);
    if (!feed && !g_str_has_suffix(text, "}"))
        return error_wrap(error, ERR_BAD_REQUEST, "the document is cut off before its last \"}\"");
    if (!feed)
        return false;

    const char *version = json_get_string(feed, "version");
    const json_t *items = json_object_get(feed, "items");
    if (!version || !strstr(version, "jsonfeed.org/version/") || !json_is_array(items))
        return fail(error, ERR_BAD_REQUEST,
                    "not a feed: the JSON lacks the \"version\" or the \"items\" of JSON Feed");

    g_autofree char *feed_authors = read_authors(feed);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (!check_item(item, error))
            return error_wrap(error, ERR_BAD_REQUEST, "item %zu", i + 1);
        if (!entry_list_add(list, read_item(item, url, feed_authors), error))
            return false;
    }
    return true;
}
