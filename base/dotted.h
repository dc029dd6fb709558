/*
 * Names as they are typed, with dots between the parts. A part that holds a dot goes in double
 * quotes or backquotes, as in SQL: db."v1.2". Within quotes, the quote itself is doubled.
 */
#pragma once

#include "base/json.h"

/* A new array of one or more strings, none of them empty; NULL if `text` is not of this form. */
json_t *dotted_parse(const char *text);

/* A new string that dotted_parse() reads back: the array of strings, then `last` unless NULL. */
char *dotted_format(const json_t *parts, const char *last);
