#include "iceberg/scan/expression.h"

#include "iceberg/scan/value_text.h"

#define MAX_SHOWN_VALUES 5
#define MAX_SHOWN_CHARACTERS 60

static const struct {
    const char *name;
    const char *symbol;
} ops[OP_COUNT] = {
    [OP_TRUE] = { "true" },
    [OP_FALSE] = { "false" },
    [OP_AND] = { "and" },
    [OP_OR] = { "or" },
    [OP_IS_NULL] = { "is-null", "is null" },
    [OP_NOT_NULL] = { "not-null", "is not null" },
    [OP_IS_NAN] = { "is-nan", "is nan" },
    [OP_NOT_NAN] = { "not-nan", "is not nan" },
    [OP_LT] = { "lt", "< " },
    [OP_GT_EQ] = { "gt-eq", ">= " },
    [OP_GT] = { "gt", "> " },
    [OP_LT_EQ] = { "lt-eq", "<= " },
    [OP_EQ] = { "eq", "= " },
    [OP_NOT_EQ] = { "not-eq", "!= " },
    [OP_STARTS_WITH] = { "starts-with", "starts with " },
    [OP_NOT_STARTS_WITH] = { "not-starts-with", "does not start with " },
    [OP_IN] = { "in", "in (" },
    [OP_NOT_IN] = { "not-in", "not in (" },
};

Op op_named(const char *name)
{
    Op op = 0;

    while (op < OP_COUNT && g_ascii_strcasecmp(name, ops[op].name) != 0)
        op++;
    return op;
}

const char *op_name(Op op)
{
    return ops[op].name;
}

static void clear_value(void *value)
{
    g_free((char *)((Datum *)value)->data);
}

GArray *values_new(void)
{
    GArray *values = g_array_new(false, false, sizeof(Datum));

    g_array_set_clear_func(values, clear_value);
    return values;
}

static Expr *expr_new(Expr content)
{
    return g_memdup2(&content, sizeof content);
}

Expr *expr_constant(bool value)
{
    return expr_new((Expr){ value ? OP_TRUE : OP_FALSE });
}

Expr *expr_join(Op op, Expr *left, Expr *right)
{
    Op deciding = op == OP_AND ? OP_FALSE : OP_TRUE;
    Op neutral = deciding ^ 1;

    if (left->op == deciding || right->op == neutral) {
        expr_free(right);
        return left;
    }
    if (right->op == deciding || left->op == neutral) {
        expr_free(left);
        return right;
    }
    return expr_new((Expr){ op, left, right });
}

static int compare_values(const void *a, const void *b, void *type)
{
    return value_compare(type, a, b);
}

static void sort_distinct(GArray *values, const Type *type)
{
    guint kept = 0;

    g_array_sort_with_data(values, compare_values, (Type *)type);
    Datum *all = (Datum *)values->data;
    for (guint i = 0; i < values->len; i++) {
        Datum value = all[i];

        if (kept == 0 || value_compare(type, &all[kept - 1], &value) != 0) {
            all[i] = all[kept];
            all[kept++] = value;
        }
    }
    g_array_set_size(values, kept);
}

Expr *expr_predicate(Op op, const Term *term, GArray *values)
{
    sort_distinct(values, &term->type);
    if (op >= OP_IN && values->len == 0) {
        g_array_unref(values);
        return expr_constant(op == OP_NOT_IN);
    }
    if (op >= OP_IN && values->len == 1)
        op = op == OP_IN ? OP_EQ : OP_NOT_EQ;
    return expr_new((Expr){ op, .term = *term, .values = values });
}

void expr_free(Expr *expr)
{
    g_clear_pointer(&expr->left, expr_free);
    g_clear_pointer(&expr->right, expr_free);
    g_clear_pointer(&expr->values, g_array_unref);
    g_free(expr);
}

bool expr_has_value(const Expr *predicate, const Datum *value)
{
    for (size_t low = 0, high = predicate->values->len; low < high;) {
        size_t middle = (low + high) / 2;
        int order = value_compare(&predicate->term.type, value, expr_value(predicate, middle));

        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

bool expr_mentions(const Expr *expr, int32_t column)
{
    if (expr->left)
        return expr_mentions(expr->left, column) || expr_mentions(expr->right, column);
    return expr->values && expr->term.column == column;
}

bool expr_same_columns(const Expr *a, const Expr *b)
{
    if (a->left && b->left)
        return expr_same_columns(a->left, b->left) && expr_same_columns(a->right, b->right);
    return a->op == b->op && a->term.column == b->term.column;
}

void term_describe(GString *out, const Term *term)
{
    const Transform *transform = &term->transform;

    if (transform->id == TRANSFORM_IDENTITY)
        g_string_append(out, term->name);
    else if (transform->width > 0)
        g_string_append_printf(out, "%s(%d, %s)", transform_id_name(transform->id),
                               transform->width, term->name);
    else
        g_string_append_printf(out, "%s(%s)", transform_id_name(transform->id), term->name);
}

void term_describe_value(GString *out, const Term *term, const Datum *value)
{
    g_autofree char *text = transformed_text(term->transform.id, &term->type, value);
    glong length = g_utf8_strlen(text, -1);
    g_autofree char *start = g_utf8_substring(text, 0, MIN(length, MAX_SHOWN_CHARACTERS));
    const char *quote = term->type.id <= TYPE_DECIMAL ? "" : "'";

    g_string_append_printf(out, "%s%s%s%s", quote, start,
                           length > MAX_SHOWN_CHARACTERS ? "..." : "", quote);
}

void predicate_describe(GString *out, const Expr *predicate)
{
    guint count = predicate->values->len;

    term_describe(out, &predicate->term);
    g_string_append_printf(out, " %s", ops[predicate->op].symbol);
    for (guint i = 0; i < MIN(count, MAX_SHOWN_VALUES); i++) {
        g_string_append(out, i ? ", " : "");
        term_describe_value(out, &predicate->term, expr_value(predicate, i));
    }
    if (predicate->op >= OP_IN)
        g_string_append(out, count > MAX_SHOWN_VALUES ? ", ...)" : ")");
}
