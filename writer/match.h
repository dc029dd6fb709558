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
 * Whether two of `entries` share an id or a link. If none do, a row that has an id or a link
 * matches the same entry with or without its text.
 */
bool match_needs_text(const GArray *entries);
