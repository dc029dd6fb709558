#include "iceberg/scan/range.h"

#include <math.h>

#include "iceberg/manifest/record.h"

/* As in Java, a longer list is not tried against bounds. */
#define MAX_BOUNDED_LIST 200

ValueRange range_of_value(const Datum *value)
{
    bool null = !value->present;
    bool nan = isnan(value->real);

    return (ValueRange){ *value, *value, true, null, nan, null, nan, null || nan };
}

/* Bounds that engines order differently may have been found in either order. */
static void read_bounds(ValueRange *range, const Type *type, Datum lower, Datum upper)
{
    range->lower = bound_read(type, &lower);
    range->upper = bound_read(type, &upper);
    if (type->id == TYPE_UUID && range->lower.present && range->upper.present &&
        (value_orders(type, &range->lower, &range->upper) & MAY_BE_GREATER))
        range->lower = range->upper = (Datum){ 0 };
}

ValueRange range_of_summary(const Type *type, const PartitionSummary *summary)
{
    ValueRange range = {
        .may_be_null = summary->contains_null,
        .may_be_nan = type_is_real(type->id) && summary->contains_nan != 0,
    };

    read_bounds(&range, type, record_from_bytes(summary->lower), record_from_bytes(summary->upper));
    /* With no bounds and nothing that explains their absence, the writer just left them out. */
    range.only_null_or_nan = !summary->lower && (range.may_be_null || summary->contains_nan == 1);
    range.only_null = range.only_null_or_nan && !range.may_be_nan;
    range.only_nan = range.only_null_or_nan && !range.may_be_null;
    return range;
}

static bool is_count(const Datum *count, const Datum *wanted)
{
    return count->present && wanted->present && count->integer == wanted->integer;
}

ValueRange range_of_column(const Type *type, const ContentFile *file, int64_t column)
{
    const ColumnStats stats = content_file_stats(file, column);
    const Datum zero = datum_integer(0);
    ValueRange range = {
        .may_be_null = !is_count(&stats.of[STAT_NULLS], &zero),
        .may_be_nan = type_is_real(type->id) && !is_count(&stats.of[STAT_NANS], &zero),
        .only_null = is_count(&stats.of[STAT_NULLS], &stats.of[STAT_VALUES]),
        .only_nan = is_count(&stats.of[STAT_NANS], &stats.of[STAT_VALUES]),
    };

    range.only_null_or_nan = range.only_null || range.only_nan;
    read_bounds(&range, type, stats.of[STAT_LOWER], stats.of[STAT_UPPER]);
    return range;
}

/* A bound that is not known allows anything. The null of a single value does not. */
static bool may_order(const ValueRange *range, const Datum *bound, const Type *type,
                      const Datum *value, Orders wanted)
{
    return (!bound->present && !range->is_one_value) || (value_orders(type, bound, value) & wanted);
}

static bool may_contain(const ValueRange *range, const Type *type, const Datum *value)
{
    return may_order(range, &range->lower, type, value, MAY_BE_LESS | MAY_BE_EQUAL) &&
           may_order(range, &range->upper, type, value, MAY_BE_GREATER | MAY_BE_EQUAL);
}

/* No value before this one can be within the range. Uuids have two orders, so all are tried. */
static guint first_candidate(const ValueRange *range, const Expr *predicate)
{
    const Type *type = &predicate->term.type;
    guint low = 0;

    for (guint high = type->id == TYPE_UUID ? 0 : predicate->values->len - 1; low < high;) {
        guint middle = (low + high) / 2;

        if (may_order(range, &range->lower, type, expr_value(predicate, middle),
                      MAY_BE_LESS | MAY_BE_EQUAL))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool may_contain_any(const ValueRange *range, const Expr *predicate)
{
    if (range->is_one_value) {
        Datum other_zero = range->lower;

        other_zero.real = other_zero.real == 0 ? -other_zero.real : other_zero.real;
        return expr_has_value(predicate, &range->lower) || expr_has_value(predicate, &other_zero);
    }
    if (predicate->op == OP_IN &&
        (predicate->values->len > MAX_BOUNDED_LIST || !range->lower.present))
        return true;

    guint first = first_candidate(range, predicate);
    guint end = predicate->term.type.id == TYPE_UUID ? predicate->values->len : first + 1;
    for (guint i = first; i < end; i++)
        if (may_contain(range, &predicate->term.type, expr_value(predicate, i)))
            return true;
    return false;
}

static bool is_all_listed(const ValueRange *range, const Expr *predicate)
{
    return !range->may_be_null && !range->may_be_nan && range->lower.present &&
           value_compare(&predicate->term.type, &range->lower, &range->upper) == 0 &&
           expr_has_value(predicate, &range->lower);
}

static int compare_start(const Datum *bound, const Datum *prefix)
{
    const Datum start = datum_bytes(bound->data, MIN(bound->size, prefix->size));

    return datum_compare(&(Type){ TYPE_STRING }, &start, prefix);
}

static bool may_start_with(const ValueRange *range, const Datum *prefix)
{
    if (!range->lower.present)
        return !range->is_one_value;
    return compare_start(&range->lower, prefix) <= 0 &&
           (!range->upper.present || compare_start(&range->upper, prefix) >= 0);
}

static bool all_start_with(const ValueRange *range, const Datum *prefix)
{
    return !range->may_be_null && range->lower.present && range->upper.present &&
           compare_start(&range->lower, prefix) == 0 && compare_start(&range->upper, prefix) == 0;
}

static bool may_compare(const ValueRange *range, const Expr *predicate)
{
    const Type *type = &predicate->term.type;
    const Datum *value = expr_value(predicate, 0);

    switch (predicate->op) {
    case OP_LT:
        return may_order(range, &range->lower, type, value, MAY_BE_LESS);
    case OP_LT_EQ:
        return may_order(range, &range->lower, type, value, MAY_BE_LESS | MAY_BE_EQUAL);
    case OP_GT:
        return may_order(range, &range->upper, type, value, MAY_BE_GREATER);
    case OP_GT_EQ:
        return may_order(range, &range->upper, type, value, MAY_BE_GREATER | MAY_BE_EQUAL);
    case OP_STARTS_WITH:
        return may_start_with(range, value);
    default:
        return may_contain_any(range, predicate);
    }
}

bool range_may_match(const ValueRange *range, const Expr *predicate)
{
    switch (predicate->op) {
    case OP_IS_NULL:
        return range->may_be_null;
    case OP_NOT_NULL:
        return !range->only_null;
    case OP_IS_NAN:
        return range->may_be_nan && !range->only_null;
    case OP_NOT_NAN:
        return !range->only_nan;
    case OP_NOT_EQ:
    case OP_NOT_IN:
        return !is_all_listed(range, predicate);
    case OP_NOT_STARTS_WITH:
        return !all_start_with(range, expr_value(predicate, 0));
    default:
        return (range->is_one_value || !range->only_null_or_nan) && may_compare(range, predicate);
    }
}

void range_describe(GString *out, const ValueRange *range, const Term *term)
{
    const Datum *lower = &range->lower;
    const Datum *upper = &range->upper;

    if (range->only_null_or_nan) {
        g_string_append(out, range->only_null  ? "is always null"
                             : range->only_nan ? "is always NaN"
                                               : "is always null or NaN");
    } else if (lower->present && upper->present && value_compare(&term->type, lower, upper) != 0) {
        term_describe_value(g_string_append(out, "is from "), term, lower);
        term_describe_value(g_string_append(out, " to "), term, upper);
    } else {
        g_string_append(out, !upper->present   ? "is at least "
                             : !lower->present ? "is at most "
                                               : "is ");
        term_describe_value(out, term, lower->present ? lower : upper);
    }
}
