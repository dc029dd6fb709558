/* What each step of a whole plan keeps and prunes. */
#pragma once

#include "catalog/planning/planner.h"

typedef struct {
    int64_t manifests[VERDICT_COUNT]; /* of data */
    int64_t data_files[VERDICT_COUNT];
    int64_t *kept_by_manifest; /* files of any content, by the manifest's index */
    GHashTable *used_deletes;  /* the Positions of those that apply to a kept file */
    int64_t delete_files;
    int64_t records; /* of the kept data files */
    int64_t bytes;
} PlanTally;

/* It borrows from the planner. */
PlanTally *plan_tally(Planner *planner, GError **error);
void plan_tally_free(PlanTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlanTally, plan_tally_free)

bool plan_tally_uses(const PlanTally *tally, const PlacedFile *deletes);

/* A new Summary, as openapi/planning.yaml describes it. */
json_t *plan_tally_json(const PlanTally *tally);
