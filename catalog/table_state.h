/* What the operations on a table or view answer with. */
#pragma once

#include "iceberg/metadata/metadata.h"

typedef struct {
    Metadata *metadata;
    char *file;     /* NULL for a staged table */
    json_t *access; /* from delegation_offer(), or NULL */
} TableState;

static inline TableState *table_state_new(const Metadata *metadata, const char *file)
{
    TableState *state = g_new0(TableState, 1);

    state->metadata = metadata_ref(metadata);
    state->file = g_strdup(file);
    return state;
}

static inline void table_state_free(TableState *state)
{
    metadata_unref(state->metadata);
    g_free(state->file);
    json_decref(state->access);
    g_free(state);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableState, table_state_free)
