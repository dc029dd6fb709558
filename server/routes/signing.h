/* The routes of remote signing. */
#pragma once

#include "server/route.h"

/* Where a client is sent with a bulk delete that cannot safely be signed. */
#define RELAY_PATH "/v1/aws/s3/delete"

Handler sign_request;

/* Takes and answers S3's own DeleteObjects documents. */
Handler relay_delete;
