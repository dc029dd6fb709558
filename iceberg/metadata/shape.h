/* The members that an object of the format may have, written as a table. */
#pragma once

#include "base/json.h"

typedef enum {
    SHAPE_ANY,
    SHAPE_BOOL,
    SHAPE_INT32,
    SHAPE_INT64,
    SHAPE_STRING,
    SHAPE_OBJECT,
    SHAPE_STRING_MAP,
    SHAPE_ARRAY,
    SHAPE_INT32S,
    SHAPE_INT64S,
    SHAPE_STRINGS,
} ShapeType;

/* One member. A shape is an array of these that ends in { 0 }. */
typedef struct Shape {
    const char *key;
    ShapeType type;
    Presence presence;
    const struct Shape *elements; /* for an array of objects, the shape of each; may be NULL */
} Shape;

/* A missing or mistyped member is ERR_BAD_REQUEST. Unknown members pass; null means absent. */
bool shape_check(const json_t *object, const Shape *shape, GError **error);

/*
 * Checks `object` and gives a new one with only the members that the shape names, in its order,
 * and no nulls. What a client sends is stored in this form, so nothing unchecked is ever stored.
 */
json_t *shape_read(const json_t *object, const Shape *shape, GError **error);

/* Fails if `object` has a null under any of `keys`, a list that ends in NULL. */
bool shape_refuse_nulls(const json_t *object, const char *const *keys, GError **error);

/* Java's JSON parser refuses a whole document for one longer name or string. */
#define MAX_NAME_BYTES 50000
#define MAX_STRING_BYTES 20000000

/* Fails if `value` has, at any depth, a member's name or a string over these limits. */
bool shape_check_lengths(const json_t *value, GError **error);
