/* An HTTP answer, and the one mapping from errors to answers. */
#pragma once

#include <microhttpd.h>

#include "base/json.h"
#include "iceberg/metadata/metadata.h"

typedef struct {
    unsigned status;
    const char *type;   /* of the body; JSON unless it is changed */
    GPtrArray *parts;   /* of GBytes, which the body is made of; at most three */
    GPtrArray *headers; /* names and values in turn */
    Metadata *middle;   /* if the second of three parts is its whole document */
} Reply;

/* With no body. */
Reply *reply_new(unsigned status);
void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

/* Takes over `body`. A NULL one gives NULL, so a handler can pass a failure through. */
Reply *reply_json(unsigned status, json_t *body);

/* No body if `succeeded`, else NULL. */
Reply *reply_empty(unsigned status, bool succeeded);

/* JSON in three parts, of which the large one is shared and not copied. */
Reply *reply_spliced(const char *before, GBytes *middle, const char *after);

/* The status of an error, and a new Iceberg error body for it. */
unsigned error_status(const GError *error);
json_t *error_body(const GError *error);
Reply *reply_error(const GError *error);

/* `value` holds no control character. */
void reply_add_header(Reply *reply, const char *name, const char *value);

/* Compresses the body, if it is large enough to gain from that. */
void reply_gzip(Reply *reply);

/* Of the body, in bytes. */
size_t reply_size(const Reply *reply);

enum MHD_Result reply_send(const Reply *reply, struct MHD_Connection *connection);
