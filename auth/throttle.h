/*
 * Slows the guessing of secrets, in fixed memory. Each key may fail ten times at once, and then
 * once every ten seconds. Keys that collide displace each other, so one never blocks another.
 */
#pragma once

#include "base/error.h"

typedef struct Throttle Throttle;

Throttle *throttle_new(void);
void throttle_free(Throttle *throttle);

/*
 * Whether a try may be told its outcome; if so, and it `failed`, it is counted. Asking once the
 * outcome is known makes this one step, so parallel guesses get no extra tries.
 */
bool throttle_admit(Throttle *throttle, const char *key, bool failed, int64_t now_ms);
