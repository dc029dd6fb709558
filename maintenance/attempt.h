/* One attempt at a leased job, and what becomes of the job if that fails. */
#pragma once

#include "maintenance/job.h"

/* Afterwards the job is finished, has given up, or will fall due again. */
void job_attempt(Job *job);
