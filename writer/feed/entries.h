/* The list that each format's reader fills, and the rules that all formats share. */
#pragma once

#include "writer/feed/feed.h"

#define FEED_MAX_ENTRIES 500000
/* Entries inherit authors and bases, so their text can outgrow the document. */
#define FEED_MAX_TEXT_BYTES (4 * FEED_MAX_BYTES)
#define FEED_MAX_BASE_BYTES 4096

typedef struct {
    GPtrArray *entries;
    size_t text_bytes;
} EntryList;

/* An empty array that owns the FeedEntry values added to it. */
GPtrArray *entries_new(void);

/*
 * Adds an entry whose strings are set. The list takes the strings, even on failure, and works out
 * the summary's fallback and the date.
 */
bool entry_list_add(EntryList *list, FeedEntry entry, GError **error);

/* A copy of `length` bytes of UTF-8 less the white space at both ends, or NULL if none remain. */
char *entry_text(const char *text, size_t length);

/* Adds `name`, unless it is NULL, to the names of an entry's authors. */
void entry_authors_append(GString *authors, const char *name);

/*
 * A copy of `link`, resolved if it is relative and `base` is an absolute URL of at most
 * FEED_MAX_BASE_BYTES. Either may be NULL.
 */
char *entry_link(const char *base, const char *link);
