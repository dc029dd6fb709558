#include "auth/throttle.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/lock.h"
#include "base/random.h"

#define BURST 10
#define INTERVAL_MS (10 * SECOND_MS)
#define SLOTS 16384

typedef struct {
    uint64_t hash;
    int64_t forgiven_ms; /* when all its failures are forgotten; each adds one interval */
} Slot;

struct Throttle {
    char *salt; /* so that nobody can aim for a slot */
    pthread_mutex_t mutex;
    Slot slots[SLOTS];
};

Throttle *throttle_new(void)
{
    Throttle *throttle = g_new0(Throttle, 1);

    throttle->salt = random_hex(32);
    pthread_mutex_init(&throttle->mutex, NULL);
    return throttle;
}

void throttle_free(Throttle *throttle)
{
    g_free(throttle->salt);
    pthread_mutex_destroy(&throttle->mutex);
    g_free(throttle);
}

static uint64_t hash_of(const Throttle *throttle, const char *key)
{
    g_autofree char *salted = g_strconcat(throttle->salt, key, NULL);
    g_autofree char *digest = sha256_hex(salted, strlen(salted));

    return g_ascii_strtoull(digest + SHA256_HEX_LENGTH - 2 * sizeof(uint64_t), NULL, 16);
}

bool throttle_admit(Throttle *throttle, const char *key, bool failed, int64_t now_ms)
{
    uint64_t hash = hash_of(throttle, key);
    Slot *slot = &throttle->slots[hash % SLOTS];
    LOCK_GUARD(&throttle->mutex);

    int64_t owed_ms = slot->hash == hash ? MAX(slot->forgiven_ms - now_ms, 0) : 0;
    if (owed_ms > (BURST - 1) * INTERVAL_MS)
        return false;
    if (failed)
        *slot = (Slot){ hash, now_ms + owed_ms + INTERVAL_MS };
    return true;
}
