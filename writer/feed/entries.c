#include "writer/feed/entries.h"

#include <string.h>

#include "writer/feed/date.h"

static void entry_free(void *data)
{
    FeedEntry *entry = data;

    g_free(entry->id);
    g_free(entry->title);
    g_free(entry->link);
    g_free(entry->summary);
    g_free(entry->content);
    g_free(entry->author);
    g_free(entry->published_text);
    g_free(entry);
}

GPtrArray *entries_new(void)
{
    return g_ptr_array_new_with_free_func(entry_free);
}

static size_t text_bytes(const FeedEntry *entry)
{
    const char *texts[] = { entry->id,      entry->title,  entry->link,          entry->summary,
                            entry->content, entry->author, entry->published_text };
    size_t total = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        total += texts[i] ? strlen(texts[i]) : 0;
    return total;
}

bool entry_list_add(EntryList *list, FeedEntry entry, GError **error)
{
    if (!entry.summary)
        entry.summary = g_strdup(entry.content);
    if (entry.published_text) {
        entry.has_published = feed_date_parse(entry.published_text, &entry.published_us);
        entry.date_unreadable = !entry.has_published;
    }
    g_ptr_array_add(list->entries, g_memdup2(&entry, sizeof entry));
    list->text_bytes += text_bytes(&entry);

    if (list->entries->len > FEED_MAX_ENTRIES)
        return fail(error, ERR_TOO_LARGE, "the feed is over the limit of %d entries",
                    FEED_MAX_ENTRIES);
    if (list->text_bytes > FEED_MAX_TEXT_BYTES)
        return fail(error, ERR_TOO_LARGE, "the entries' text is over the limit of %zu bytes",
                    FEED_MAX_TEXT_BYTES);
    return true;
}

char *entry_text(const char *text, size_t length)
{
    const char *end = text + length;

    while (text < end && g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    while (text < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return text < end ? g_strndup(text, end - text) : NULL;
}

void entry_authors_append(GString *authors, const char *name)
{
    if (!name)
        return;
    if (authors->len)
        g_string_append(authors, ", ");
    g_string_append(authors, name);
}

char *entry_link(const char *base, const char *link)
{
    if (!link || !base || g_uri_peek_scheme(link) || strlen(base) > FEED_MAX_BASE_BYTES)
        return g_strdup(link);

    GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
    return g_uri_resolve_relative(base, link, flags, NULL) ?: g_strdup(link);
}
