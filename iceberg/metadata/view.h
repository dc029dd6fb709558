/* What makes a view document, and one version in it, valid. */
#pragma once

#include "base/json.h"

#define VIEW_FORMAT_VERSION 1

/* Checks a document that was just parsed, and fills in the members that it may omit. */
bool view_load(json_t *head, GError **error);

/* The head of a view with no version yet. */
json_t *view_empty_head(void);

/* Checks a version that a client sent, and gives a new one in canonical form. */
json_t *view_version_read(const json_t *given, GError **error);

/* For a valid version, a new string that equal versions share. Its id and time do not count. */
char *view_version_signature(const json_t *version);

/* A new object with a key for each SQL dialect of a valid version, in lower case. */
json_t *view_version_dialects(const json_t *version);
