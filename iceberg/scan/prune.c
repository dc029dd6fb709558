#include "iceberg/scan/prune.h"

#include "iceberg/scan/range.h"
#include "iceberg/scan/transform.h"

/* Every alternative of an `or` has a reason of its own. */
#define MAX_REASON_BYTES 400

typedef ValueRange RangeFinder(const void *subject, const Expr *predicate, DecimalSpace *spaces);

static const ValueRange anything = { .may_be_null = true, .may_be_nan = true };

static void explain(GString *reason, const ValueRange *range, const Expr *predicate)
{
    if (reason->len > MAX_REASON_BYTES) {
        g_string_append(reason, g_str_has_suffix(reason->str, "; ...") ? "" : "; ...");
        return;
    }
    g_string_append(reason, reason->len ? "; " : "");
    term_describe(reason, &predicate->term);
    g_string_append_c(reason, ' ');
    if (predicate->op == OP_IS_NULL || predicate->op == OP_IS_NAN)
        g_string_append(reason, predicate->op == OP_IS_NULL ? "is never null" : "is never NaN");
    else
        range_describe(reason, range, &predicate->term);
    g_string_append(reason, ", so no row has ");
    predicate_describe(reason, predicate->origin ?: predicate);
}

static bool may_match(const Expr *expr, RangeFinder *find, const void *subject, GString *reason)
{
    if (expr->op == OP_AND)
        return may_match(expr->left, find, subject, reason) &&
               may_match(expr->right, find, subject, reason);
    if (expr->op == OP_OR) {
        size_t before = reason ? reason->len : 0;
        bool either = may_match(expr->left, find, subject, reason) ||
                      may_match(expr->right, find, subject, reason);

        if (either && reason)
            g_string_truncate(reason, before);
        return either;
    }
    if (expr->op == OP_FALSE && reason)
        g_string_append(reason, "no row can match the filter");
    if (!expr->values)
        return expr->op == OP_TRUE;

    DecimalSpace spaces[2];
    ValueRange range = find(subject, expr, spaces);
    bool matches = range_may_match(&range, expr);
    if (!matches && reason)
        explain(reason, &range, expr);
    return matches;
}

static ValueRange in_summaries(const void *subject, const Expr *predicate, DecimalSpace *spaces)
{
    const GArray *summaries = subject;
    const Term *term = &predicate->term;

    if (!summaries || term->position >= summaries->len)
        return anything;
    return range_of_summary(&term->type,
                            &g_array_index(summaries, PartitionSummary, term->position));
}

static ValueRange in_partition(const void *file, const Expr *predicate, DecimalSpace *spaces)
{
    return range_of_value(&((const ContentFile *)file)->partition[predicate->term.position]);
}

static ValueRange in_columns(const void *file, const Expr *predicate, DecimalSpace *spaces)
{
    const Term *term = &predicate->term;
    if (term->transform.id == TRANSFORM_IDENTITY)
        return range_of_column(&term->source, file, term->column);
    if (predicate->op == OP_STARTS_WITH)
        return anything;

    ValueRange range = range_of_column(&term->source, file, term->column);
    if (transform_keeps_order(term->transform.id)) {
        range.lower = transform_apply(&term->transform, &term->source, &range.lower, &spaces[0]);
        range.upper = transform_apply(&term->transform, &term->source, &range.upper, &spaces[1]);
    } else {
        range.lower = range.upper = (Datum){ 0 };
        range.may_be_null = true;
    }
    return range;
}

bool summaries_may_match(const Expr *projected, const ManifestFile *manifest, GString *reason)
{
    return may_match(projected, in_summaries, manifest->partitions, reason);
}

bool partition_may_match(const Expr *projected, const ContentFile *file, GString *reason)
{
    return may_match(projected, in_partition, file, reason);
}

bool columns_may_match(const Expr *filter, const ContentFile *file, GString *reason)
{
    /* Some old writers gave -1 for the count, and no statistics to be trusted. */
    if (filter->op == OP_TRUE || file->record_count < 0)
        return true;
    if (file->record_count == 0 && reason)
        g_string_append(reason, "it has no rows");
    return file->record_count > 0 && may_match(filter, in_columns, file, reason);
}
