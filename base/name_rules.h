/* Which names the server accepts, so that a client can tell beforehand. All text is valid UTF-8. */
#pragma once

#include "base/json.h"

/* A namespace is one string: its levels, joined by this byte, which no level may hold. */
#define LEVEL_SEPARATOR "\x1f"

/* For a new namespace, or a new thing in one. Any name may be looked up. */
bool name_check(const char *name, GError **error);
bool namespace_check(const char *namespace, GError **error);

/* For a catalog, a principal or a role, also when it is looked up. */
bool managed_name_check(const char *name, GError **error);

/* Each refuses a key that starts with "polaris.". */
bool property_check(const char *key, GError **error);
bool properties_check(const json_t *properties, GError **error);
