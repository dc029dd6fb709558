/* Reading the Parquet files of a table, whichever engine wrote them. */
#pragma once

#include "iceberg/manifest/manifest_reader.h"
#include "iceberg/parquet/parquet_reader.h"
#include "writer/fingerprint.h"
#include "writer/table.h"

typedef struct {
    const Storage *storage;
    Location *location;
    ParquetReader *reader;
} DataFile;

/* Opens a data file or a position delete file. Another format is ERR_UNSUPPORTED. */
DataFile *data_file_open(const Table *table, const ManifestEntry *entry, GError **error);
void data_file_free(DataFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFile, data_file_free)

/*
 * A new array with the Fingerprint of each row of a data file, whose partition spec is `spec`.
 * The text, which is most of a file, is read if `*with_text` or if a row's match depends on it;
 * `*with_text` then says whether it was.
 */
GArray *data_file_fingerprints(const Table *table, const json_t *spec, const ManifestEntry *entry,
                               bool *with_text, GError **error);
