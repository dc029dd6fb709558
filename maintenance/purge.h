/* The job that deletes a dropped table's or view's files, and then frees its folders. */
#pragma once

#include "maintenance/job.h"

/* On success the job is finished, even if the table's files had to stay; the log says which. */
bool purge_run(Job *job, GError **error);
