/* Strict XML, read by libxml2. HTML 4's entities are known; no file or URL is ever opened. */
#pragma once

#include "base/error.h"
#include "writer/feed/xml.h"

#define FEED_MAX_DEPTH 200
#define FEED_MAX_ELEMENTS 4000000
#define FEED_MAX_NAMES 50000
#define FEED_MAX_ATTRIBUTES 1000 /* on one element, counting namespaces */
#define FEED_MAX_EXPANSION_BYTES                                                                   \
    ((size_t)1 << 20) /* of all entities that the document declares                                \
                       */

/* The bytes are in the encoding that they declare, unless `is_utf8` overrules it. */
XmlDocument *xml_parse(const char *bytes, size_t length, bool is_utf8, GError **error);
