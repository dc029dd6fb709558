/* Which partition of a table a row belongs to. */
#pragma once

#include "writer/columns.h"

typedef struct Partitioning Partitioning;

/* `spec` is one of the table's `partition-specs`. A transform that we lack is ERR_UNSUPPORTED. */
Partitioning *partitioning_new(const Layout *layout, const json_t *spec, GError **error);
void partitioning_free(Partitioning *partitioning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partitioning, partitioning_free)

/* A new array of Datum, one for each field of the spec. Strings are borrowed from `row`. */
GArray *partitioning_apply(const Partitioning *partitioning, const Row *row);

/* Orders two results of partitioning_apply(). */
int partition_compare(const GArray *a, const GArray *b);
