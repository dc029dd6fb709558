#include "base/digest.h"

#include <openssl/sha.h>

char *sha256_hex(const void *data, size_t size)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    /* OpenSSL uses the processor's SHA instructions; GChecksum does not. */
    if (!SHA256(data, size, digest))
        g_error("OpenSSL has no SHA-256");
    return hex_encode(digest, sizeof digest);
}

char *hex_encode(const void *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = data;
    char *text = g_malloc0(2 * size + 1);

    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 15];
    }
    return text;
}
