/* One request to plan a scan, bound to one state of a table. It is for one thread. */
#pragma once

#include "iceberg/metadata/metadata.h"
#include "iceberg/scan/client.h"
#include "iceberg/scan/delete_index.h"
#include "iceberg/scan/expression.h"

/* What a request may leave to the table. Later pages of a plan must make the same choice. */
typedef struct {
    int64_t snapshot_id; /* the only one, or the last of a range; NO_SNAPSHOT_ID if there is none */
    int64_t schema_id;
    int64_t rival_schema_id; /* another that the filter may be meant for, else the same one */
} ScanChoice;

typedef struct {
    Metadata *metadata;
    LayoutHistory *history;
    ScanClient client;
    ScanChoice choice;
    bool incremental;
    json_t *snapshots; /* those whose manifests are read, newest first */
    const Schema *schema;
    json_t *selected; /* its keys are the names in the request's `select` */
    json_t *given_filter;
    Expr *filter;
    GTree *projections;    /* a Spec to the filter on its partitions */
    GArray *stats_columns; /* int32_t: those whose statistics are asked for */

    /*
     * The caller sets this if the client may write out what it reads in place of the files. The
     * filter then only chooses files: no row and no delete within them is skipped for it.
     */
    bool whole_files;
} Scan;

/* `request` is a PlanTableScanRequest. `choice` is an earlier scan's for that request, or NULL. */
Scan *scan_new(const Metadata *metadata, const json_t *request, ScanClient client,
               const ScanChoice *choice, GError **error);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

/* Whether `select` names the column with this id. Java leaves it out only if it reads none. */
bool scan_selects(const Scan *scan, int32_t column_id);

typedef enum {
    KEPT,
    PRUNED_EMPTY, /* a manifest with no live file */
    PRUNED_BY_SUMMARY,
    PRUNED_BY_PARTITION,
    PRUNED_BY_BOUNDS,
    PRUNED_UNUSED, /* a delete file that applies to no file that is kept */
    VERDICT_COUNT
} Verdict;

/* Data and deletes are judged alike. `reason`, which may be NULL, gets why it is not kept. */
Verdict scan_judge_manifest(Scan *scan, const Spec *spec, const ManifestFile *manifest,
                            GString *reason);
Verdict scan_judge_file(Scan *scan, const PlacedFile *placed, GString *reason);
