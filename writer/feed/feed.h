/* From a feed's URL or file to its entries. docs/ingest.md says how each field is read. */
#pragma once

#include "base/http.h"

/* Of a file, or of a download once inflated. */
#define FEED_MAX_BYTES ((size_t)64 << 20)

/*
 * Each string is NULL or non-empty UTF-8 with no white space at either end. It is the same
 * whatever encoding and line ends the document was saved with.
 */
typedef struct {
    char *id;
    char *title;
    char *link;
    char *summary; /* the content, if the entry has no summary */
    char *content;
    char *author;
    char *published_text; /* the date as the feed spells it, readable or not */
    bool has_published;
    int64_t published_us; /* since 1970 in UTC, if `has_published` */
    bool date_unreadable; /* there is a date, but it is malformed or ambiguous */
} FeedEntry;

typedef struct {
    char *name;         /* the URL as given, less any credentials, or the file's real path */
    GPtrArray *entries; /* of FeedEntry, in document order, repeats included */
    bool unchanged;     /* the server answered "304 Not Modified", so there are no entries */
    char *etag;         /* this and the next are for the next FeedOptions; either may be NULL */
    char *last_modified;
} Feed;

/* Any member may be NULL. */
typedef struct {
    const char *encoding; /* the user's --encoding */
    /* From an earlier Feed of this source, which then stands in if the feed is unchanged. */
    const char *etag;
    const char *last_modified;
} FeedOptions;

/*
 * Reads all of `source`, an http or https URL or a file's path, or fails with a message that
 * names the feed and the cause. `source` may hold a password: never show it, only the feed's name.
 */
Feed *feed_read(HttpClient *http, const char *source, const FeedOptions *options, GError **error);

void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)
