/* Finding dropped tables, for the verbs here and for `kochab ls`. */
#pragma once

#include "cli/session.h"

/*
 * A new array of the dropped tables that can come back, newest first. `namespace`, an array of
 * levels, and `name` narrow it unless they are NULL.
 */
json_t *fetch_dropped(Session *session, const json_t *namespace, const char *name, GError **error);
