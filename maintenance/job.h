/*
 * Durable jobs. A worker on any replica leases a due job by putting its due time off, so after a
 * crash it simply falls due again. Two workers may then overlap, so jobs are safe to repeat.
 */
#pragma once

#include <stdatomic.h>

#include "catalog/service.h"

typedef struct {
    const Service *service;
    const atomic_bool *stopping;
    int64_t entity_id; /* 0 for no job */
    int64_t attempts;  /* this one included; it also identifies the lease */
    int64_t renewed_ms;
} Job;

/* Leases the job that has been due longest, if there is one, into the rest of `job`. */
bool job_lease(Job *job, GError **error);

/* To be called often. Renews the lease; fails if it is lost or the server is stopping. */
bool job_continue(Job *job, GError **error);

/* Removes the job, in the transaction that records its result. */
void job_finish(const Job *job, DbConn *txn);

/* Lets it fall due again, later with each failure. */
bool job_postpone(const Job *job, const char *reason, GError **error);
