/* What a fuzz target defines, and what it may use. Targets run in the project's root folder. */
#pragma once

#include "base/error.h"

/* Parses one input, and aborts if a promise is broken. True if the input was accepted. */
bool fuzz_input(GBytes *input);

/* Adds valid inputs (GBytes *) to start from. */
void fuzz_seeds(GPtrArray *seeds);

/* `texts` ends in NULL. */
void seed_texts(GPtrArray *seeds, const char *const *texts);
GBytes *seed_file(const char *path);

/* The input up to its first NUL, as a new string. */
char *input_text(GBytes *input);

/* Aborts unless the error's code is one that damaged, foreign or oversized files get. */
void expect_file_error(const GError *error);
