/* A change as a CloudEvent in structured mode, signed by the Standard Webhooks scheme. */
#pragma once

#include "base/http.h"

#define WEBHOOK_TIMEOUT_MS (10 * SECOND_MS)

/* A new string "whsec_...", which is the same wherever `seed` is, and does not reveal it. */
char *webhook_secret_derive(const char *seed);

/* The key in a secret: base64 after "whsec_", or else the text itself. A short one is ERR_USAGE. */
GBytes *webhook_secret_key(const char *secret, GError **error);

/* Sends an audit event once. Succeeds only on a 2xx answer. Errors do not show the URL. */
bool cloud_event_post(HttpClient *client, const char *url, GBytes *key, const char *realm,
                      json_t *change, GError **error);
