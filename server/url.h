/*
 * The text of request targets and forms. Results are valid UTF-8 with no NUL, or
 * ERR_BAD_REQUEST.
 */
#pragma once

#include "base/json.h"

/* Decodes percent escapes once. */
char *url_decode(const char *text, size_t length, bool plus_is_space, GError **error);

/* Reads a query or a form into a new object of strings. A name given twice is an error. */
json_t *url_parse_form(const char *text, size_t length, GError **error);

/*
 * Matches a path, still encoded, with a pattern such as "/v1/{prefix}/namespaces". Splitting comes
 * before decoding, so that %2F is no separator. On a match, returns a new object that maps each
 * placeholder to its encoded segment; otherwise NULL. `path` is valid UTF-8.
 *
 * A segment between two slashes may be empty. When there is no table `db.files`, Java's client asks
 * for the table `db` in the empty namespace, and must hear that there is no such table.
 */
json_t *url_match(const char *pattern, const char *path);
