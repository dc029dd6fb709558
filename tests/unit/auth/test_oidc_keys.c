#include "tests/unit/harness.h"

#include "auth/oidc_jwt.h"

/* The generator of P-256, which is the public key of the private key 1. */
#define P256_X "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY"
#define P256_Y "T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU"

/* Takes over `jwk`. A `name` that is not NULL is first set to `value`. */
static bool usable(json_t *jwk, const char *name, const char *value)
{
    if (name)
        json_object_set_new(jwk, name, value ? json_string(value) : json_null());

    g_autoptr(json_t) set = json_pack("{s:[o]}", "keys", jwk);
    g_autoptr(GPtrArray) keys = oidc_keys_parse(set);
    return keys->len == 1;
}

/* Each digit is six bits, all set. */
static json_t *rsa(size_t digits)
{
    g_autofree char *modulus = g_strnfill(digits, '_');

    return json_pack("{s:s, s:s, s:s}", "kty", "RSA", "n", modulus, "e", "AQAB");
}

static json_t *p256(void)
{
    return json_pack("{s:s, s:s, s:s, s:s}", "kty", "EC", "crv", "P-256", "x", P256_X, "y", P256_Y);
}

START_TEST(only_strong_rsa_keys_for_rs256_signatures_are_used)
{
    ck_assert(usable(rsa(342), NULL, NULL));
    ck_assert(usable(rsa(342), "alg", "RS256"));
    ck_assert(!usable(rsa(340), NULL, NULL));
    ck_assert(!usable(rsa(342), "alg", "PS256"));
    ck_assert(!usable(rsa(342), "use", "enc"));
    ck_assert(!usable(rsa(342), "kty", "oct"));
    ck_assert(!usable(rsa(342), "e", NULL));
    ck_assert(!usable(rsa(342), "n", ""));
}
END_TEST

START_TEST(only_points_on_p256_are_used)
{
    ck_assert(usable(p256(), NULL, NULL));
    ck_assert(!usable(p256(), "y", P256_X));
    ck_assert(!usable(p256(), "x", P256_X P256_X));
    ck_assert(!usable(p256(), "x", "not base64"));
    ck_assert(!usable(p256(), "crv", "secp256k1"));
    ck_assert(!usable(p256(), "alg", "RS256"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_strong_rsa_keys_for_rs256_signatures_are_used);
    tcase_add_test(tests, only_points_on_p256_are_used);
}
