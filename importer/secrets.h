/*
 * The file of imported principals' new secrets, with one JSON object to a line. It is only ever
 * appended to, and a secret is on disk before any server is told of it.
 */
#pragma once

#include "base/error.h"

typedef struct Secrets Secrets;

/* Reads the entries for the server `target`. A missing file is empty, and is not made. */
Secrets *secrets_open(const char *path, const char *target, GError **error);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* NULL if the file has none. */
const char *secrets_find(const Secrets *secrets, const char *principal, const char *client_id);

/* Makes secrets_provide() store a new one. */
void secrets_forget(Secrets *secrets, const char *principal);

/* Finds the secret, or makes one and stores it durably. The file must be closed to other users. */
const char *secrets_provide(Secrets *secrets, const char *principal, const char *client_id,
                            GError **error);
