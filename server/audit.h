/* Refused requests, for the audit trail. */
#pragma once

#include "server/request.h"

/* Records the request as a refusal if `error` denies it access. */
void audit_refusal(const Request *request, const GError *error);
