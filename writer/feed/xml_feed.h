/* The entries of RSS 0.9x, 1.0 and 2.0, and of Atom 0.3 and 1.0. */
#pragma once

#include "writer/feed/entries.h"
#include "writer/feed/xml.h"

/* `url` is where the document came from, or NULL. */
bool xml_feed_read(const XmlElement *root, const char *url, EntryList *list, GError **error);
