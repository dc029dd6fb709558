/* Turns a create request into updates, so that it meets the same checks as any commit. */
#pragma once

#include "iceberg/metadata/change.h"

/* A new change whose updates build the table or view from nothing. */
json_t *creation_change(MetadataKind kind, const json_t *request, const Creation *creation,
                        GError **error);
