#include "auth/secret.h"

#include <openssl/crypto.h>

#include "base/digest.h"
#include "base/random.h"

#define SECRET_DIGITS 32

/* The stored form is the salt, a colon, and the SHA-256 of those two followed by the secret. */
#define SALT_DIGITS 32
#define STORED_LENGTH (SALT_DIGITS + 1 + SHA256_HEX_LENGTH)

char *client_id_generate(void)
{
    return random_hex(16);
}

char *secret_generate(void)
{
    return random_hex(SECRET_DIGITS);
}

bool secret_looks_generated(const char *secret)
{
    return strspn(secret, G_CSET_DIGITS "abcdef") == SECRET_DIGITS && !secret[SECRET_DIGITS];
}

static char *hash_with_salt(const char *secret, const char *salt)
{
    g_autofree char *salted = g_strdup_printf("%.*s:%s", SALT_DIGITS, salt, secret);
    g_autofree char *digest = sha256_hex(salted, strlen(salted));

    return g_strdup_printf("%.*s:%s", SALT_DIGITS, salt, digest);
}

char *secret_hash(const char *secret)
{
    g_autofree char *salt = random_hex(SALT_DIGITS);

    return hash_with_salt(secret, salt);
}

bool secret_matches(const char *secret, const char *stored)
{
    bool usable = stored && strlen(stored) == STORED_LENGTH;
    g_autofree char *computed = hash_with_salt(secret, usable ? stored : "");

    return usable && CRYPTO_memcmp(computed, stored, STORED_LENGTH) == 0;
}
