/* Operations on namespaces. Requests and answers are the REST spec's JSON; answers are new. */
#pragma once

#include "catalog/call.h"

json_t *namespace_create(Call *call, const json_t *request, GError **error);
json_t *namespace_load(Call *call, const char *namespace, GError **error);
bool namespace_exists(Call *call, const char *namespace, GError **error);
json_t *namespace_update_properties(Call *call, const char *namespace, const json_t *request,
                                    GError **error);
bool namespace_drop(Call *call, const char *namespace, GError **error);
