/* Comparing text. No result depends on the locale. */
#pragma once

#include <stdbool.h>

/* Whether a property or a setting is on, as Java reads one: "true" in any case. NULL is not. */
bool text_is_true(const char *text);

/* Byte order, for a GTree whose keys are strings. */
int text_compare(const void *a, const void *b, void *unused);
