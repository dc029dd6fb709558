/* From a filter in the JSON of the REST specification to an Expr. */
#pragma once

#include "iceberg/scan/term.h"

#define FILTER_MAX_PREDICATES 2000

/*
 * What cannot be judged from statistics, such as an unknown function, becomes true. The result
 * borrows from the schema. Every error is the caller's mistake, and names the field if it can.
 */
Expr *filter_bind(const Columns *columns, const json_t *filter, GError **error);
