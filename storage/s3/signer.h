/*
 * Remote signing: a client's own S3 request, signed if it stays inside one table's folders. Only
 * operations, parameters and x-amz- headers that are known to do so are signed.
 */
#pragma once

#include "base/location.h"
#include "storage/s3/store.h"

typedef struct SignRequest SignRequest;

/* Reads the REST spec's RemoteSignRequest, which must outlive the result. */
SignRequest *sign_request_parse(const json_t *json, GError **error);
void sign_request_free(SignRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SignRequest, sign_request_free)

/*
 * A new array of the Locations that the request may be about, as read in each addressing style.
 * It serves to find a table whose store then decides, and permits nothing.
 */
GPtrArray *sign_request_guess_locations(const SignRequest *request);

/* Fails with ERR_FORBIDDEN unless the request is for this store, and `folders` permit all of it. */
bool sign_request_check(SignRequest *request, const S3Store *store, const GPtrArray *folders,
                        bool writable, GError **error);

/*
 * After a successful check: a new array of the files of a bulk delete that must not be signed, else
 * NULL. A signature covers the body only if the store checks its hash, and MinIO does not. So where
 * STS cannot narrow the keys, only AWS itself is trusted with one.
 */
GPtrArray *sign_request_unsafe_deletes(const SignRequest *request, const S3Store *store);

/* A new RemoteSignResult, after a successful check. It holds only the headers to add. */
json_t *sign_request_sign(const SignRequest *request, const S3Store *store, const AwsKeys *keys);

/* A new string with the method and the path. */
char *sign_request_summary(const SignRequest *request);
