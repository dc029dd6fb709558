/* Bounds of a column's values, kept short by Iceberg's rules for truncating strings. */
#pragma once

#include "iceberg/datum.h"

/*
 * New bounds in single-value form, which for our types is also the form of Parquet's statistics.
 * A string keeps at most `characters`. NULL if the range is empty, or if no short string is at
 * least as great as the upper end.
 */
GBytes *bound_below(const DatumRange *range, TypeId type, size_t characters);
GBytes *bound_above(const DatumRange *range, TypeId type, size_t characters);
