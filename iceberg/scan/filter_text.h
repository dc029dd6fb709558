/* Filters as people type them, in a small part of SQL. docs/planning.md has the forms. */
#pragma once

#include "base/json.h"

#define FILTER_TEXT_MAX_BYTES 8192
#define FILTER_TEXT_MAX_DEPTH 50

/*
 * The same filter in the JSON of the REST specification; true for a blank one. `text` is UTF-8.
 * A mistake is ERR_BAD_REQUEST, and says what was expected where.
 */
json_t *filter_text_parse(const char *text, GError **error);
