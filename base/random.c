#include "base/random.h"

#include <openssl/rand.h>

#include "base/digest.h"

void random_bytes(void *out, size_t size)
{
    if (RAND_bytes(out, (int)size) != 1)
        g_error("OpenSSL has no source of random bytes");
}

int64_t random_id(void)
{
    int64_t id = 0;

    while (id == 0) {
        random_bytes(&id, sizeof id);
        id &= INT64_MAX;
    }
    return id;
}

char *random_hex(size_t digits)
{
    g_autofree void *bytes = g_malloc(digits / 2);

    random_bytes(bytes, digits / 2);
    return hex_encode(bytes, digits / 2);
}

char *random_uuid(void)
{
    unsigned char bytes[16];

    random_bytes(bytes, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;

    g_autofree char *hex = hex_encode(bytes, sizeof bytes);
    return g_strdup_printf("%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
}
