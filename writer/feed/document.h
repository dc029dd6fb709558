/* From a feed's bytes, in any format and encoding, to its entries. No I/O. */
#pragma once

#include "writer/feed/feed.h"

/*
 * Gives an array of FeedEntry. `encoding` outranks the document's declaration, and a byte order
 * mark outranks both. Relative links are resolved against `url`. Either may be NULL.
 */
GPtrArray *feed_document_read(GBytes *bytes, const char *encoding, const char *url, GError **error);
