/* Small feeds written in place. */
#pragma once

#include "tests/unit/harness.h"
#include "writer/feed/document.h"

#define RSS(items) "<rss version='2.0'><channel><title>Feed</title>" items "</channel></rss>"
#define RSS_ITEM(children) RSS("<item>" children "</item>")
#define ATOM(children) "<feed xmlns='http://www.w3.org/2005/Atom'>" children "</feed>"
#define ATOM_ENTRY(children) ATOM("<entry>" children "</entry>")
#define JSON_FEED(members) "{\"version\": \"https://jsonfeed.org/version/1.1\", " members "}"
#define JSON_ITEM(members) JSON_FEED("\"items\": [{" members "}]")

GPtrArray *read_bytes(const char *bytes, size_t length, const char *encoding, GError **error);

/* The entries of a document that must be readable. */
GPtrArray *entries_of(const char *document, const char *url);

void assert_refused(const char *document, ErrorCode code, const char *message);

static inline const FeedEntry *entry_at(const GPtrArray *entries, size_t index)
{
    ck_assert_uint_lt(index, entries->len);
    return entries->pdata[index];
}

/* Asserts one field of the first entry; `expected` may be NULL. */
#define assert_field(document, field, expected)                                                    \
    do {                                                                                           \
        g_autoptr(GPtrArray) entries_ = entries_of(document, NULL);                                \
        ck_assert_pstr_eq(entry_at(entries_, 0)->field, expected);                                 \
    } while (0)
