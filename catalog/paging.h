/* Where a page starts in a list that runs from the newest back, and changes between pages. */
#pragma once

#include "base/json.h"

typedef struct {
    int64_t ms;
    int64_t id;
} PageKey;

/* A new string for `next-page-token`. */
json_t *page_key_token(const PageKey *key);

/* A NULL token gives a key that is ahead of every item. */
bool page_key_read(const char *token, PageKey *key, GError **error);
