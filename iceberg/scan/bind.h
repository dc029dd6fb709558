/* From a filter in the JSON of the REST specification to an Expr. */
#pragma once

#include "iceberg/scan/term.h"

#define FILTER_MAX_PREDICATES 2000
/* So that a plan task, which holds the filter, fits in a request. */
#define FILTER_MAX_BYTES (4 * 1024 * 1024)

/*
 * What cannot be judged from statistics, such as an unknown function, becomes true. The result
 * borrows from the schema. Every error is the caller's mistake, and names the field if it can.
 */
Expr *filter_bind(const Columns *columns, const json_t *filter, GError **error);
