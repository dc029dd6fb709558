#include "auth/oidc_jwt.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#define MAX_TOKEN_BYTES 32768
#define MIN_RSA_BITS 2048
#define P256_BYTES ((size_t)32)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ECDSA_SIG, ECDSA_SIG_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM, OSSL_PARAM_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM_BLD, OSSL_PARAM_BLD_free)

typedef struct {
    char *id; /* may be NULL */
    const char *algorithm;
    EVP_PKEY *public_key;
} Key;

/* NULL for a NULL or malformed text. */
static GBytes *base64url_decode(const char *text)
{
    if (!text || text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_")])
        return NULL;

    int padding = (int)((4 - strlen(text) % 4) % 4);
    g_autofree char *base64 = g_strdup_printf("%s%.*s", text, padding, "===");
    gsize length = 0;
    guchar *bytes =
        g_base64_decode(g_strdelimit(g_strdelimit(base64, "-", '+'), "_", '/'), &length);
    return g_bytes_new_take(bytes, length);
}

static json_t *decode_json(const char *text)
{
    g_autoptr(GBytes) bytes = base64url_decode(text);

    return bytes && g_bytes_get_size(bytes) > 0 ? json_parse_bytes(bytes, NULL) : NULL;
}

OidcJwt *oidc_jwt_parse(const char *token)
{
    g_auto(GStrv) parts = strlen(token) <= MAX_TOKEN_BYTES ? g_strsplit(token, ".", 3) : NULL;
    if (!parts || g_strv_length(parts) != 3)
        return NULL;

    g_autoptr(OidcJwt) jwt = g_new0(OidcJwt, 1);
    jwt->header = decode_json(parts[0]);
    jwt->claims = decode_json(parts[1]);
    jwt->signed_text = g_strconcat(parts[0], ".", parts[1], NULL);
    jwt->signature = base64url_decode(parts[2]);
    return jwt->header && jwt->claims && jwt->signature ? g_steal_pointer(&jwt) : NULL;
}

void oidc_jwt_free(OidcJwt *jwt)
{
    json_decref(jwt->header);
    json_decref(jwt->claims);
    g_free(jwt->signed_text);
    g_bytes_unref(jwt->signature);
    g_free(jwt);
}

static EVP_PKEY *public_key_new(const char *type, OSSL_PARAM_BLD *builder)
{
    g_autoptr(OSSL_PARAM) params = OSSL_PARAM_BLD_to_param(builder);
    g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    EVP_PKEY *key = NULL;

    if (EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
    return key;
}

static BIGNUM *member_number(const json_t *jwk, const char *name)
{
    g_autoptr(GBytes) bytes = base64url_decode(json_get_string(jwk, name));

    return bytes ? BN_bin2bn(g_bytes_get_data(bytes, NULL), (int)g_bytes_get_size(bytes), NULL)
                 : NULL;
}

static EVP_PKEY *rsa_key(const json_t *jwk)
{
    g_autoptr(BIGNUM) modulus = member_number(jwk, "n");
    g_autoptr(BIGNUM) exponent = member_number(jwk, "e");
    g_autoptr(OSSL_PARAM_BLD) builder = OSSL_PARAM_BLD_new();

    if (!modulus || !exponent || BN_num_bits(modulus) < MIN_RSA_BITS ||
        !OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus) ||
        !OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent))
        return NULL;
    return public_key_new("RSA", builder);
}

/* OpenSSL refuses a point that is not on the curve. */
static EVP_PKEY *p256_key(const json_t *jwk)
{
    g_autoptr(BIGNUM) x = member_number(jwk, "x");
    g_autoptr(BIGNUM) y = member_number(jwk, "y");
    g_autoptr(OSSL_PARAM_BLD) builder = OSSL_PARAM_BLD_new();
    unsigned char point[1 + 2 * P256_BYTES] = { POINT_CONVERSION_UNCOMPRESSED };

    if (g_strcmp0(json_get_string(jwk, "crv"), "P-256") != 0 || !x || !y ||
        BN_bn2binpad(x, point + 1, P256_BYTES) < 0 ||
        BN_bn2binpad(y, point + 1 + P256_BYTES, P256_BYTES) < 0 ||
        !OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0) ||
        !OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point))
        return NULL;
    return public_key_new("EC", builder);
}

static bool absent_or(const json_t *object, const char *name, const char *value)
{
    return !json_object_get(object, name) || g_strcmp0(json_get_string(object, name), value) == 0;
}

static Key *key_parse(const json_t *jwk)
{
    const char *type = json_get_string(jwk, "kty");
    bool rsa = g_strcmp0(type, "RSA") == 0;
    const char *algorithm = rsa ? "RS256" : "ES256";
    if ((!rsa && g_strcmp0(type, "EC") != 0) || !absent_or(jwk, "use", "sig") ||
        !absent_or(jwk, "alg", algorithm))
        return NULL;

    EVP_PKEY *public_key = rsa ? rsa_key(jwk) : p256_key(jwk);
    if (!public_key)
        return NULL;

    Key *key = g_new0(Key, 1);
    *key = (Key){ g_strdup(json_get_string(jwk, "kid")), algorithm, public_key };
    return key;
}

static void key_free(void *data)
{
    Key *key = data;

    g_free(key->id);
    EVP_PKEY_free(key->public_key);
    g_free(key);
}

GPtrArray *oidc_keys_parse(const json_t *set)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(key_free);
    size_t index;
    json_t *jwk;

    json_array_foreach (json_object_get(set, "keys"), index, jwk) {
        Key *key = key_parse(jwk);

        if (key)
            g_ptr_array_add(keys, key);
    }
    ERR_clear_error();
    return keys;
}

/* A JWT has an ECDSA signature's two numbers side by side, and OpenSSL wants them in DER. */
static GBytes *ecdsa_to_der(GBytes *signature)
{
    size_t length = 0;
    const unsigned char *numbers = g_bytes_get_data(signature, &length);
    if (length != 2 * P256_BYTES)
        return NULL;

    g_autoptr(ECDSA_SIG) pair = ECDSA_SIG_new();
    ECDSA_SIG_set0(pair, BN_bin2bn(numbers, P256_BYTES, NULL),
                   BN_bin2bn(numbers + P256_BYTES, P256_BYTES, NULL));
    unsigned char *der = NULL;
    int size = i2d_ECDSA_SIG(pair, &der);
    GBytes *bytes = size > 0 ? g_bytes_new(der, (size_t)size) : NULL;
    OPENSSL_free(der);
    return bytes;
}

static bool key_verifies(const Key *key, const OidcJwt *jwt)
{
    if (g_strcmp0(json_get_string(jwt->header, "alg"), key->algorithm) != 0 ||
        !absent_or(jwt->header, "kid", key->id))
        return false;

    g_autoptr(GBytes) signature = EVP_PKEY_is_a(key->public_key, "EC")
                                      ? ecdsa_to_der(jwt->signature)
                                      : g_bytes_ref(jwt->signature);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    bool verified =
        signature &&
        EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key->public_key) == 1 &&
        EVP_DigestVerify(context, g_bytes_get_data(signature, NULL), g_bytes_get_size(signature),
                         (const unsigned char *)jwt->signed_text, strlen(jwt->signed_text)) == 1;

    /* libpq and libcurl would take what is left in this thread's queue for their own errors. */
    ERR_clear_error();
    return verified;
}

bool oidc_keys_verify(const GPtrArray *keys, const OidcJwt *jwt)
{
    /* It lists extensions that a verifier must understand, and we know none. */
    if (json_object_get(jwt->header, "crit"))
        return false;
    for (guint i = 0; i < keys->len; i++)
        if (key_verifies(keys->pdata[i], jwt))
            return true;
    return false;
}
