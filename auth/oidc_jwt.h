/*
 * A provider's tokens and public keys: RS256 and ES256 JWTs, and JSON Web Keys. This is on OpenSSL
 * because libjwt reads no JWK and refuses the token type at+jwt. Does no I/O.
 */
#pragma once

#include "base/json.h"

/* Nothing in it can be believed until a key has verified it. */
typedef struct {
    json_t *header;
    json_t *claims;
    char *signed_text;
    GBytes *signature;
} OidcJwt;

/* NULL if the token is not a JWT. */
OidcJwt *oidc_jwt_parse(const char *token);
void oidc_jwt_free(OidcJwt *jwt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OidcJwt, oidc_jwt_free)

/* A new array of the keys in a JWK Set, less those of other kinds or uses and the weak ones. */
GPtrArray *oidc_keys_parse(const json_t *set);

/* Whether one of the keys signed the token. The key decides the algorithm. */
bool oidc_keys_verify(const GPtrArray *keys, const OidcJwt *jwt);
