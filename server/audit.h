/* The audit trail's side of HTTP: its route, which is `audit_api`, and refused requests. */
#pragma once

#include "server/request.h"

/* Records the request as a refusal if `error` denies it access. */
void audit_refusal(const Request *request, const GError *error);
