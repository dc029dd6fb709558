/* The job that deletes the old files in a table's folders that nothing refers to. */
#pragma once

#include "maintenance/job.h"

/* On success the job is finished. */
bool orphans_run(Job *job, GError **error);
