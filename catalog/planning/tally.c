#include "catalog/planning/tally.h"

#include "iceberg/scan/explain.h"

/* The numbers come from files that anyone may have written. */
static void add(int64_t *sum, int64_t number)
{
    *sum += CLAMP(number, 0, INT64_MAX - *sum);
}

static guint hash_position(const void *data)
{
    const Position *position = data;

    return position->manifest * 0x9e3779b1 + position->file;
}

static gboolean same_position(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Position)) == 0;
}

static bool count_manifests(PlanTally *tally, Planner *planner, GError **error)
{
    for (guint i = 0; i < planner->manifests->len; i++) {
        const ManifestFile *manifest = planner->manifests->pdata[i];
        const Spec *spec = planner_spec(planner, manifest, error);
        if (!spec)
            return false;
        if (manifest->content == MANIFEST_DELETES) {
            add(&tally->delete_files, manifest_live_files(manifest));
            continue;
        }

        Verdict verdict = scan_judge_manifest(planner->scan, spec, manifest, NULL);
        tally->manifests[verdict]++;
        if (verdict != KEPT)
            add(&tally->data_files[verdict], manifest_live_files(manifest));
    }
    return true;
}

static bool count_file(const JudgedFile *judged, void *context)
{
    PlanTally *tally = context;

    tally->data_files[judged->verdict]++;
    if (judged->verdict != KEPT)
        return true;
    tally->kept_by_manifest[judged->placed.position.manifest]++;
    add(&tally->records, judged->placed.file->record_count);
    add(&tally->bytes, judged->placed.file->file_size);
    for (guint i = 0; i < judged->deletes->len; i++) {
        PlacedFile *deletes = judged->deletes->pdata[i];

        if (g_hash_table_add(tally->used_deletes, &deletes->position))
            tally->kept_by_manifest[deletes->position.manifest]++;
    }
    return true;
}

PlanTally *plan_tally(Planner *planner, GError **error)
{
    g_autoptr(PlanTally) tally = g_new0(PlanTally, 1);

    tally->kept_by_manifest = g_new0(int64_t, planner->manifests->len);
    tally->used_deletes = g_hash_table_new(hash_position, same_position);
    return count_manifests(tally, planner, error) &&
                   planner_walk(planner, (Position){ 0 }, count_file, tally, error)
               ? g_steal_pointer(&tally)
               : NULL;
}

void plan_tally_free(PlanTally *tally)
{
    g_free(tally->kept_by_manifest);
    g_hash_table_unref(tally->used_deletes);
    g_free(tally);
}

bool plan_tally_uses(const PlanTally *tally, const PlacedFile *deletes)
{
    return g_hash_table_contains(tally->used_deletes, &deletes->position);
}

static json_t *steps_json(const int64_t *counts, Verdict first, Verdict last)
{
    json_t *pruned = json_object();
    int64_t total = counts[KEPT];

    for (Verdict step = first; step <= last; step++) {
        json_object_set_new(pruned, verdict_name(step), json_integer(counts[step]));
        add(&total, counts[step]);
    }
    return json_pack("{sI sI so}", "total", (json_int_t)total, "kept", (json_int_t)counts[KEPT],
                     "pruned", pruned);
}

json_t *plan_tally_json(const PlanTally *tally)
{
    return json_pack("{so so s{sI sI} sI sI}", "manifests",
                     steps_json(tally->manifests, PRUNED_EMPTY, PRUNED_BY_SUMMARY), "data-files",
                     steps_json(tally->data_files, PRUNED_BY_SUMMARY, PRUNED_BY_BOUNDS),
                     "delete-files", "total", (json_int_t)tally->delete_files, "kept",
                     (json_int_t)g_hash_table_size(tally->used_deletes), "records",
                     (json_int_t)tally->records, "bytes", (json_int_t)tally->bytes);
}
