/* The operands of a filter's predicates, in the old and the new forms of the REST specification. */
#pragma once

#include "iceberg/metadata/schema.h"
#include "iceberg/scan/expression.h"

/* The columns that a filter may name. */
typedef struct {
    const Schema *schema;
    json_t *folded; /* casefolded names to lists of ids, once needed; NULL if case matters */
} Columns;

Columns columns_of(const Schema *schema, bool case_sensitive);
void columns_clear(Columns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)

/* An unknown or ambiguous name is ERR_VALIDATION. */
const SchemaField *columns_find(const Columns *columns, const char *name, GError **error);

/* Whether it, and every struct around it, is required. */
bool column_is_never_null(const SchemaField *column);

typedef enum {
    OPERAND_INVALID, /* the error is set */
    OPERAND_TERM,
    OPERAND_OTHER, /* a constant, or something that statistics say nothing about */
} OperandKind;

/* A bare string is a column's name if `bare_is_name`, and otherwise a constant. */
OperandKind term_bind(const Columns *columns, const json_t *json, bool bare_is_name, Term *term,
                      GError **error);

/* The plain value inside a constant, which is borrowed. NULL if `json` is no constant. */
const json_t *constant_of(const json_t *json);
