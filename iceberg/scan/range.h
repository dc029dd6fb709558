/* What is known about the values of a term in some rows, and whether a predicate rules them out. */
#pragma once

#include "iceberg/manifest/decoded.h"
#include "iceberg/scan/expression.h"

/* Each `only` is true when it is sure, and each `may_be` is false when it is sure. */
typedef struct {
    Datum lower; /* of the values that are neither null nor NaN; null if it is not known */
    Datum upper;
    bool is_one_value; /* `lower` is the value of every row, and may be null or NaN */
    bool may_be_null;
    bool may_be_nan;
    bool only_null;
    bool only_nan;
    bool only_null_or_nan;
} ValueRange;

/* Each borrows from its argument. */
ValueRange range_of_value(const Datum *value);
ValueRange range_of_summary(const Type *type, const PartitionSummary *summary);
ValueRange range_of_column(const Type *type, const ContentFile *file, int64_t column);

/* False only if the predicate holds for no row. */
bool range_may_match(const ValueRange *range, const Expr *predicate);

/* Appends words such as "is from 1 to 9". */
void range_describe(GString *out, const ValueRange *range, const Term *term);
