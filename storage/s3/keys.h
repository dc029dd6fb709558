/* A set of AWS keys. Immutable and reference-counted. No part of it may reach a log or an error. */
#pragma once

#include "base/error.h"

typedef struct {
    char *id;
    char *secret;
    char *session_token; /* NULL for long-term keys */
    int64_t expires_ms;  /* 0 if they name no end */
} AwsKeys;

/* Fails with ERR_STORE, naming `source`, if a part is missing or could not be sent in a header. */
AwsKeys *aws_keys_new(const char *id, const char *secret, const char *session_token,
                      int64_t expires_ms, const char *source, GError **error);

/* The same for temporary keys, whose end is given in ISO 8601. */
AwsKeys *aws_keys_new_temporary(const char *id, const char *secret, const char *session_token,
                                const char *expiration, const char *source, GError **error);

AwsKeys *aws_keys_ref(const AwsKeys *keys);
void aws_keys_unref(AwsKeys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AwsKeys, aws_keys_unref)
