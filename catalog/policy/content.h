/* The types of policy, and what the content of each may say. Does no I/O. */
#pragma once

#include "base/json.h"

/* Fails with ERR_BAD_REQUEST unless `type` names a type, as in "system.snapshot-expiry". */
bool policy_type_check(const char *type, GError **error);

/* Fails with ERR_INVALID_POLICY unless `content`, which may be NULL, suits the known `type`. */
bool policy_content_check(const char *type, const char *content, GError **error);
