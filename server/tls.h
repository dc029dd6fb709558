/* A certificate and its key, read and checked once at start. */
#pragma once

#include "base/error.h"

typedef struct {
    char *certificate; /* PEM: the server's own, then any intermediates */
    char *key;         /* PEM */
} Tls;

/* Fails with ERR_USAGE unless the certificate is valid now and the key is its own. */
Tls *tls_load(const char *certificate_file, const char *key_file, GError **error);
void tls_free(Tls *tls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tls, tls_free)

/* A new string: the numeric `address`, or if the certificate does not cover it, a name it does. */
char *tls_host_for(const Tls *tls, const char *address);
