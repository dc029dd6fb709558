/* The commit that takes expired snapshots and refs out of a table. */
#pragma once

#include "iceberg/retention.h"
#include "maintenance/job.h"

typedef struct {
    Retention retention;

    /* Set by each plan. */
    json_t *expired; /* as from retention_select() */
    json_t *excerpt; /* of those snapshots */
    Metadata *next;  /* the table without them; the state planned on, if nothing has expired */

    int64_t grace_end_ms; /* set by the commit */
} Removal;

void removal_clear(Removal *removal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Removal, removal_clear)

/* Plans it for the table's state `base`. A later plan removes no snapshot that this one keeps. */
bool removal_plan(Removal *removal, const Entity *table, const Metadata *base, GError **error);

size_t removal_snapshot_count(const Removal *removal);

/* Puts what the plan removes in the job's report. */
void removal_report(const Removal *removal, Job *job);

/*
 * Plans again for the table's newest state, as often as it loses a race, and commits. The grace
 * period and the job's report are stored in the same transaction.
 */
bool removal_commit(Removal *removal, Job *job, GError **error);
