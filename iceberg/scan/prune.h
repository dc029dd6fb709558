/*
 * The three steps that rule out manifests and files. Each is false only if no row can match, and
 * then says why in `reason`, unless that is NULL.
 */
#pragma once

#include "iceberg/manifest/decoded.h"
#include "iceberg/scan/expression.h"

/* These two take a filter from filter_project(), for the spec of the manifest or the file. */
bool summaries_may_match(const Expr *projected, const ManifestFile *manifest, GString *reason);
bool partition_may_match(const Expr *projected, const ContentFile *file, GString *reason);

bool columns_may_match(const Expr *filter, const ContentFile *file, GString *reason);
