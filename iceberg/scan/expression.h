/* A filter that is bound to a schema. It has no `not`, and constants only at its root. */
#pragma once

#include "iceberg/scan/value.h"

/* In pairs, each the negation of the other. */
typedef enum {
    OP_TRUE,
    OP_FALSE,
    OP_AND,
    OP_OR,
    OP_IS_NULL,
    OP_NOT_NULL,
    OP_IS_NAN,
    OP_NOT_NAN,
    OP_LT,
    OP_GT_EQ,
    OP_GT,
    OP_LT_EQ,
    OP_EQ,
    OP_NOT_EQ,
    OP_STARTS_WITH,
    OP_NOT_STARTS_WITH,
    OP_IN,
    OP_NOT_IN,
    OP_COUNT
} Op;

/* The operation with this name in the REST specification, else OP_COUNT. */
Op op_named(const char *name);
const char *op_name(Op op);

/* A column, or a transform of one. */
typedef struct {
    int32_t column;
    const char *name; /* the column's, borrowed from the schema */
    Type source;
    Transform transform;
    Type type;       /* what the transform gives */
    size_t position; /* in the partition tuple, once projected */
} Term;

typedef struct Expr {
    Op op;
    struct Expr *left; /* of OP_AND and OP_OR */
    struct Expr *right;
    Term term;
    GArray *values;            /* Datum, sorted and distinct; NULL unless it is a predicate */
    const struct Expr *origin; /* the predicate that this one was projected from, or NULL */
} Expr;

/* An empty array that owns the `data` of the Datums in it. */
GArray *values_new(void);

/* These take over their operands, and leave out what constants decide. */
Expr *expr_constant(bool value);
Expr *expr_join(Op op, Expr *left, Expr *right);
Expr *expr_predicate(Op op, const Term *term, GArray *values);

void expr_free(Expr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expr, expr_free)

static inline const Datum *expr_value(const Expr *predicate, size_t index)
{
    return &g_array_index(predicate->values, Datum, index);
}

/* Whether a predicate has exactly this among its values. */
bool expr_has_value(const Expr *predicate, const Datum *value);

bool expr_mentions(const Expr *expr, int32_t column);

/* Whether one filter, bound to two schemas, has the same column in each predicate. */
bool expr_same_columns(const Expr *a, const Expr *b);

/* These append text for people to read. A long value, or a long list, is cut short. */
void term_describe(GString *out, const Term *term);
void term_describe_value(GString *out, const Term *term, const Datum *value);
void predicate_describe(GString *out, const Expr *predicate);
