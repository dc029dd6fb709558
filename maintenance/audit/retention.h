/* Keeps the audit trail bounded. */
#pragma once

#include <stdatomic.h>

#include "db/db.h"

typedef struct {
    int64_t age_ms;
    int64_t rows; /* of credential grants, and again of refusals; changes go only by age */
} AuditRetention;

/* Any number of replicas may do this at once. */
bool audit_trim(Db *db, const AuditRetention *retention, const atomic_bool *stopping,
                GError **error);
