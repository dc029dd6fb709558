/* The inside of a SignRequest, which signer.c and sign_rules.c share. */
#pragma once

#include "storage/s3/signer.h"

#define PAYLOAD_HASH "x-amz-content-sha256"

/* All of it decoded. The answer's URL is encoded from this, so S3 reads just what was checked. */
struct SignRequest {
    const char *method;
    char *origin;
    char *path;
    json_t *query;
    json_t *headers; /* those to sign, by lower-case name */
    GBytes *body;
    GPtrArray *deletes; /* of Location, once a bulk delete is checked */
    json_t *added;      /* headers that the client is to add */
};

/* A new string with percent escapes undone; NULL if they are malformed or give no UTF-8. */
char *sign_request_decode(const char *text);

/* A new array of the keys in a bulk delete; NULL unless it holds keys and nothing else. */
json_t *sign_request_keys_to_delete(const SignRequest *request);
