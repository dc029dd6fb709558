/* From a filter on rows to a filter on partitions. */
#pragma once

#include "iceberg/scan/expression.h"
#include "iceberg/scan/history.h"

/* It holds for the partition of every row that `filter` holds for. It borrows from `filter`. */
Expr *filter_project(const Expr *filter, const Spec *spec);
