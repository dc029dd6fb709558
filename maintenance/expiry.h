/*
 * The job that removes a table's expired snapshots and, after the grace period, deletes the files
 * that only they used.
 */
#pragma once

#include "maintenance/job.h"

/* On success the job is finished, or waits for the grace period to end. */
bool expiry_run(Job *job, GError **error);
