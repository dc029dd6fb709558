/* Which entries of a document a table already holds. README.md gives the rules and the reasons. */
#pragma once

#include "writer/fingerprint.h"

/* The rows that could stand for one of the entries at hand. It keeps no other row. */
typedef struct Candidates Candidates;

Candidates *candidates_new(void);
void candidates_free(Candidates *candidates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidates, candidates_free)

/* Announce every entry of every document before adding the first row. */
void candidates_expect(Candidates *candidates, const Fingerprint *entry);
void candidates_add_row(Candidates *candidates, const Fingerprint *row);

/*
 * For the distinct `entries` (Fingerprint) of one document, a new array that says of each whether
 * one of the rows stands for it.
 */
bool *candidates_match(const Candidates *candidates, const GArray *entries);

/*
 * Unless one of these is true, a row matches the same entry with all its values as with only its
 * KEY_COLUMNS: whether two of `entries` share an id or a link, and whether `row` has neither an id
 * nor a link with a date.
 */
bool match_needs_text(const GArray *entries);
bool match_row_needs_text(const Fingerprint *row);
