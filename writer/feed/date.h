/* Dates as feeds spell them. docs/ingest.md lists the forms. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads UTF-8 `text` as microseconds since 1970. False if it is malformed or ambiguous. */
bool feed_date_parse(const char *text, int64_t *us);
