/* Values as text and as JSON, in the forms of the REST specification. */
#pragma once

#include "iceberg/scan/value.h"

/* A new string for a value that is not null. Bytes that are not text become U+FFFD. */
char *value_text(const Type *type, const Datum *value);

/* The same for what `transform` gave, as people read it: month 672 is 2026-01. */
char *transformed_text(TransformId transform, const Type *type, const Datum *value);

/* JSON has no NaN and no infinity, so those are strings. A value of an unknown type is null. */
json_t *value_json(const Type *type, const Datum *value);
