/* Manifests and files as people inspect them. openapi/planning.yaml describes each object. */
#pragma once

#include "iceberg/scan/scan.h"

/* The name of the step that pruned; NULL for KEPT. */
const char *verdict_name(Verdict verdict);

/* How many files a manifest's entry in its list counts as live; 0 if it does not say. */
int64_t manifest_live_files(const ManifestFile *manifest);

/* Each gives a new object with the verdict and its reason. */
json_t *explain_manifest(Scan *scan, const Spec *spec, const ManifestFile *manifest);

/* `columns` is from explain_columns(). `verdict` also knows the file's manifest and its use. */
json_t *explain_file(Scan *scan, const GPtrArray *columns, const ManifestFile *manifest,
                     const PlacedFile *placed, Verdict verdict);

/* A new array of the SchemaFields to show statistics of: the filter's, or else the first few. */
GPtrArray *explain_columns(const Scan *scan);
