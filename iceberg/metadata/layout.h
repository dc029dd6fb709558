/* Partition specs and sort orders: how a table lays out its rows, in terms of its schema. */
#pragma once

#include "iceberg/metadata/schema.h"

#define FIRST_PARTITION_FIELD_ID 1000
#define UNSORTED_ORDER_ID 0

/*
 * Each checks what needs no schema, and gives a new object in canonical form that has only
 * `fields`. Partition fields all have a `field-id`, or none does.
 */
json_t *partition_spec_read(const json_t *given, GError **error);
json_t *sort_order_read(const json_t *given, GError **error);

/* For a valid one, a new string that equal ones share. Partition field ids do not count. */
char *partition_spec_signature(const json_t *spec);
char *sort_order_signature(const json_t *order);

/* Whether rows of `schema` can be written under a valid spec or order. */
bool partition_spec_check(const json_t *spec, const Schema *schema, GError **error);
bool sort_order_check(const json_t *order, const Schema *schema, GError **error);

/* A table may hold a transform that Kochab does not know, but no request may add one. */
bool layout_check_transforms_known(const json_t *spec_or_order, GError **error);

/* Whether the current schema, the specs and the default order in `head` exist and fit together. */
bool layout_check(const json_t *head, GError **error);
