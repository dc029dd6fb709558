/* The entries of JSON Feed 1.0 and 1.1. */
#pragma once

#include "writer/feed/entries.h"

/* Lower than for XML, because parsed JSON can take 80 times the room of its text. */
#define JSON_FEED_MAX_BYTES ((size_t)16 << 20)

/* `text` is UTF-8 with a NUL after it. `url` is where it came from, or NULL. */
bool json_feed_read(const char *text, size_t length, const char *url, EntryList *list,
                    GError **error);
