/* A filter's constants, read as values of a column's type. */
#pragma once

#include "iceberg/scan/value.h"

typedef enum {
    LITERAL_INVALID,
    LITERAL_EXACT,
    LITERAL_BETWEEN, /* it lies between two values of the type, and engines round it as they like */
    LITERAL_BELOW,   /* every value of the type */
    LITERAL_ABOVE,
} LiteralFit;

/*
 * Takes the specification's forms, and those that clients send before they know the column's type:
 * a number for a date or a time, a number in a string, a date for a timestamp, and a timestamp
 * with no zone for one in UTC. Only LITERAL_EXACT sets `*value`, whose `data` the caller frees.
 */
LiteralFit literal_read(const Type *type, const json_t *json, Datum *value);

/* A value in quotes, for a type whose form people may not guess; else NULL. */
const char *literal_example(TypeId type);
