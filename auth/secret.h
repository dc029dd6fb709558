/* Client secrets, of which only a salted hash is stored. */
#pragma once

#include <stdbool.h>

/* New strings of 16 and 32 random hexadecimal digits. */
char *client_id_generate(void);
char *secret_generate(void);

/* Whether it has the form of a generated secret, of which there are too many to guess among. */
bool secret_looks_generated(const char *secret);

/*
 * A new string to store. The hash is a quick one, as in Polaris: some clients sign in for every
 * request, and a generated secret cannot be guessed however quick the hash.
 */
char *secret_hash(const char *secret);

/* Compares in constant time. A NULL `stored` takes the same time and never matches. */
bool secret_matches(const char *secret, const char *stored);
