/* Writes one data manifest, from new Parquet files, from other manifests, or from both. */
#pragma once

#include "iceberg/datum.h"
#include "iceberg/manifest/manifest_list.h"
#include "iceberg/metrics.h"

typedef struct ManifestWriter ManifestWriter;

/*
 * `schema` and `spec` are elements of the table's `schemas` and `partition-specs`. A spec with an
 * unknown transform, or whose source column is not in `schema`, is ERR_UNSUPPORTED, unless that
 * field is `void`. `sync` is MANIFEST_SYNC_BYTES random bytes.
 */
ManifestWriter *manifest_writer_new(int format_version, const json_t *schema, const json_t *spec,
                                    int64_t snapshot_id, const uint8_t *sync, GError **error);
void manifest_writer_free(ManifestWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ManifestWriter, manifest_writer_free)

/*
 * Adds a Parquet file as ENTRY_ADDED. It inherits its sequence number and row ids, so the manifest
 * serves every attempt to commit the snapshot.
 *
 * `partition` has one value for each field of the spec, already transformed: an integer for year,
 * month, day, hour and bucket, null for void, else a value of the source column's type. One that
 * does not fit its type is ERR_BAD_REQUEST. After an error the writer is as it was.
 */
bool manifest_writer_add(ManifestWriter *writer, const char *path, const Datum *partition,
                         const FileMetrics *metrics, GError **error);

/*
 * Adds the live entries of a committed manifest, whose content is `file`, as ENTRY_EXISTING. They
 * keep their snapshot ids, sequence numbers, row ids and statistics.
 *
 * ERR_UNSUPPORTED means that something would be lost: it is a delete manifest, is of another spec,
 * or has a field that we do not know. Keep that manifest in the list instead. After any error the
 * writer is as it was.
 */
bool manifest_writer_merge(ManifestWriter *writer, const ManifestFile *manifest, GBytes *file,
                           GError **error);

/* The file to store at `path`, and in `*manifest` its new entry for the list. Call it once. */
GBytes *manifest_writer_finish(ManifestWriter *writer, const char *path, ManifestFile **manifest);
