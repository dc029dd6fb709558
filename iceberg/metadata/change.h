/*
 * How a request makes the next Metadata. Requests are untrusted JSON, as the REST spec shapes it.
 *
 * A malformed request is ERR_BAD_REQUEST. One that Iceberg's Java library refuses is
 * ERR_ILLEGAL_ARGUMENT or ERR_VALIDATION, after its exception. A failed requirement, or a writer
 * that is merely late, is ERR_COMMIT_CONFLICT. Every result can be loaded by Java and Rust.
 */
#pragma once

#include "iceberg/metadata/metadata.h"

/* What the catalog decides for a new table or view. */
typedef struct {
    const char *uuid;
    const char *location;
    const json_t *properties; /* all strings; they stand in for the request's own */
    int64_t now_ms;
} Creation;

/* The first state, from a CreateTableRequest or a CreateViewRequest. */
Metadata *metadata_create(MetadataKind kind, const json_t *request, const Creation *creation,
                          GError **error);

/*
 * Applies `changes`, an array of CommitTableRequest or CommitViewRequest objects for one table or
 * view, as one new state. Each change's requirements are checked against the result of the ones
 * before it. `base_file`, where `base` is stored, goes into `metadata-log`.
 *
 * A NULL `base` commits a staged table, and needs `assert-create`. If nothing changes, the result
 * is a new reference to `base` itself.
 */
Metadata *metadata_apply(const Metadata *base, const char *base_file, const json_t *changes,
                         int64_t now_ms, GError **error);

/* Checks only the shape of one change: its lists, and that each entry is of a known kind. */
bool change_check_shape(MetadataKind kind, const json_t *change, GError **error);

/* Whether the change carries `assert-create`. */
bool change_creates_table(const json_t *change);
