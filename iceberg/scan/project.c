#include "iceberg/scan/project.h"

#include "iceberg/scan/transform.h"

static void append_copy(GArray *values, Datum value)
{
    value.data = g_memdup2(value.data, value.size);
    g_array_append_val(values, value);
}

static Expr *with_same_values(Op op, const Term *term, const Expr *predicate)
{
    GArray *values = values_new();

    for (guint i = 0; i < predicate->values->len; i++)
        append_copy(values, *expr_value(predicate, i));
    return expr_predicate(op, term, values);
}

/* On whole numbers, `< 10` is `<= 9`, which may lie in an earlier partition. */
static Datum nearest_match(Op op, const Type *type, const Datum *value, DecimalSpace *space)
{
    int step = op == OP_LT ? -1 : op == OP_GT;
    Datum nearest = *value;

    if (type->id == TYPE_DECIMAL)
        return decimal_from_unscaled(decimal_unscaled(value) + step, space);
    if (type_held_as(type->id) == TYPE_LONG &&
        __builtin_add_overflow(value->integer, step, &nearest.integer))
        return *value;
    return nearest;
}

/* Iceberg up to 0.10 rounded times before 1970 upwards, so their rows may be one partition late. */
static bool may_be_late(const Term *term, const Datum *partition)
{
    TransformId unit = term->transform.id;

    return unit >= TRANSFORM_YEAR && unit <= TRANSFORM_HOUR && partition->integer < 0 &&
           !(unit == TRANSFORM_DAY && term->source.id == TYPE_DATE);
}

/* `op` is OP_LT_EQ, OP_GT_EQ or OP_IN. */
static Expr *with_transformed_values(Op op, const Term *term, const Expr *predicate)
{
    g_autoptr(GArray) values = values_new();

    for (guint i = 0; i < predicate->values->len; i++) {
        DecimalSpace before, after;
        Datum source =
            nearest_match(predicate->op, &term->source, expr_value(predicate, i), &before);
        Datum value = transform_apply(&term->transform, &term->source, &source, &after);
        bool late = op != OP_GT_EQ && may_be_late(term, &value);

        if (!value.present)
            return expr_constant(true);
        if (late)
            append_copy(values, datum_integer(value.integer + 1));
        if (!late || op == OP_IN)
            append_copy(values, value);
    }
    return expr_predicate(op, term, g_steal_pointer(&values));
}

static Expr *project_prefix(const Term *term, const Expr *predicate)
{
    const Datum *prefix = expr_value(predicate, 0);
    glong length = g_utf8_strlen(prefix->data, (gssize)prefix->size);

    if (length < term->transform.width)
        return with_same_values(predicate->op, term, predicate);
    if (predicate->op == OP_STARTS_WITH)
        return with_transformed_values(OP_IN, term, predicate);
    return length == term->transform.width ? with_same_values(OP_NOT_EQ, term, predicate)
                                           : expr_constant(true);
}

static Expr *project_onto(const Term *term, const Expr *predicate)
{
    const Transform *own = &predicate->term.transform;
    Op op = predicate->op;

    if (own->id == term->transform.id && own->width == term->transform.width)
        return with_same_values(op, term, predicate);
    if (own->id != TRANSFORM_IDENTITY)
        return expr_constant(true);
    if (op < OP_LT)
        return with_same_values(op, term, predicate);
    if (op == OP_EQ || op == OP_IN)
        return with_transformed_values(OP_IN, term, predicate);
    if (op == OP_NOT_EQ || op == OP_NOT_IN || !transform_keeps_order(term->transform.id))
        return expr_constant(true);
    if (op >= OP_STARTS_WITH)
        return project_prefix(term, predicate);
    return with_transformed_values(op == OP_LT || op == OP_LT_EQ ? OP_LT_EQ : OP_GT_EQ, term,
                                   predicate);
}

/* Values are checked against the field's type. An older schema may give the column any other. */
static bool can_project(const Term *term, const SpecField *field)
{
    TransformId transform = field->transform.id;
    TypeId type = transform_result(transform, &term->source).id;

    return field->source_id == term->column && transform < TRANSFORM_VOID &&
           transform_accepts(transform, term->source.id) &&
           (type == field->type.id || (type == TYPE_INT && field->type.id == TYPE_LONG) ||
            (type == TYPE_FLOAT && field->type.id == TYPE_DOUBLE));
}

static Expr *project_predicate(const Expr *predicate, const Spec *spec)
{
    Expr *all = expr_constant(true);

    for (size_t i = 0; i < spec->count; i++) {
        const SpecField *field = &spec->fields[i];
        Term term = predicate->term;
        if (!can_project(&term, field))
            continue;

        term.transform = field->transform;
        term.type = transform_result(field->transform.id, &term.source);
        term.position = i;
        Expr *projected = project_onto(&term, predicate);
        projected->origin = predicate;
        all = expr_join(OP_AND, all, projected);
    }
    return all;
}

Expr *filter_project(const Expr *filter, const Spec *spec)
{
    if (filter->left)
        return expr_join(filter->op, filter_project(filter->left, spec),
                         filter_project(filter->right, spec));
    return filter->values ? project_predicate(filter, spec) : expr_constant(filter->op == OP_TRUE);
}
