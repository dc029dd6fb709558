#include "writer/snapshot.h"

#include "base/random.h"
#include "base/text.h"
#include "iceberg/manifest/manifest_writer.h"

/* Iceberg's own defaults. */
#define DEFAULT_MIN_COUNT_TO_MERGE 100
#define DEFAULT_TARGET_MANIFEST_BYTES (8 << 20)

typedef struct {
    const Table *table;
    const Batch *batch;
    NewFiles *files;
    ManifestListHeader header;
    GPtrArray *kept; /* the parent's manifests that were not merged; borrowed */
} Draft;

static bool is_mergeable(const Table *table, const ManifestFile *manifest)
{
    return manifest->content == MANIFEST_DATA &&
           manifest->spec_id == json_get_int(table->spec, "spec-id");
}

/* How many bytes of older manifests to fold into the new one: none until they have piled up. */
static int64_t merge_budget(const Table *table)
{
    const char *enabled = metadata_property(table->metadata, "commit.manifest-merge.enabled");
    int64_t count = 1;

    if (enabled && !text_is_true(enabled))
        return 0;
    for (guint i = 0; i < table->manifests->len; i++)
        count += is_mergeable(table, table->manifests->pdata[i]);
    if (count < table_number(table->metadata, "commit.manifest.min-count-to-merge",
                             DEFAULT_MIN_COUNT_TO_MERGE))
        return 0;
    return table_number(table->metadata, "commit.manifest.target-size-bytes",
                        DEFAULT_TARGET_MANIFEST_BYTES);
}

/* Leaves `*merged` false if the manifest holds something that merging would lose. */
static bool merge_one(const Table *table, ManifestWriter *writer, const ManifestFile *manifest,
                      bool *merged, GError **error)
{
    g_autoptr(GBytes) file = table_read_manifest(table, manifest, error);
    if (!file)
        return false;

    g_autoptr(GError) cause = NULL;
    *merged = manifest_writer_merge(writer, manifest, file, &cause);
    if (*merged || error_is(cause, ERR_UNSUPPORTED))
        return true;
    return fail(error, cause->code, "manifest %s: %s", manifest->path, cause->message);
}

static bool merge_or_keep(Draft *draft, ManifestWriter *writer, GError **error)
{
    const Table *table = draft->table;
    int64_t budget = merge_budget(table);

    for (guint i = 0; i < table->manifests->len; i++) {
        ManifestFile *manifest = table->manifests->pdata[i];
        bool merged = false;

        if (is_mergeable(table, manifest) && manifest->length < budget &&
            !merge_one(table, writer, manifest, &merged, error))
            return false;
        if (merged)
            budget -= manifest->length;
        else
            g_ptr_array_add(draft->kept, manifest);
    }
    return true;
}

static ManifestFile *write_manifest(Draft *draft, GError **error)
{
    const Table *table = draft->table;
    g_autofree char *name = g_strdup_printf("%" PRId64 "-m0.avro", draft->header.snapshot_id);
    g_autoptr(Location) location = location_join(table->metadata_folder, name, error);
    if (!location)
        return NULL;

    g_autoptr(ManifestWriter) writer =
        manifest_writer_new(table->format_version, table->schema, table->spec,
                            draft->header.snapshot_id, draft->header.sync, error);
    if (!writer)
        return NULL;
    for (guint i = 0; i < draft->batch->files->len; i++) {
        const BatchFile *file = &g_array_index(draft->batch->files, BatchFile, i);

        if (!manifest_writer_add(writer, file->location->text, (const Datum *)file->partition->data,
                                 file->metrics, error))
            return NULL;
    }
    if (!merge_or_keep(draft, writer, error))
        return NULL;

    g_autoptr(ManifestFile) manifest = NULL;
    g_autoptr(GBytes) content = manifest_writer_finish(writer, location->text, &manifest);
    if (!new_files_create(draft->files, location, content, error))
        return NULL;
    return g_steal_pointer(&manifest);
}

static Location *write_list(Draft *draft, ManifestFile *manifest, int64_t *added_rows,
                            GError **error)
{
    g_autofree char *name = g_strdup_printf("snap-%" PRId64 ".avro", draft->header.snapshot_id);
    g_autoptr(Location) location = location_join(draft->table->metadata_folder, name, error);
    if (!location)
        return NULL;

    g_autoptr(GPtrArray) manifests = g_ptr_array_new();
    g_ptr_array_add(manifests, manifest);
    g_ptr_array_extend(manifests, draft->kept, NULL, NULL);
    g_autoptr(GBytes) content = manifest_list_write(&draft->header, manifests, added_rows, error);
    if (!content || !new_files_create(draft->files, location, content, error))
        return NULL;
    return g_steal_pointer(&location);
}

static json_t *summarize(const Draft *draft, const Totals *before)
{
    const GArray *files = draft->batch->files;
    uint64_t records = draft->batch->selection->rows->len;
    uint64_t bytes = 0;

    for (guint i = 0; i < files->len; i++)
        bytes += g_array_index(files, BatchFile, i).metrics->file_size;

    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        { "added-data-files", files->len },
        { "added-records", records },
        { "added-files-size", bytes },
        { "changed-partition-count", files->len },
        { "total-data-files", before->data_files + files->len },
        { "total-records", before->records + records },
        { "total-files-size", before->bytes + bytes },
        { "total-delete-files", before->delete_files },
        { "total-position-deletes", before->position_deletes },
        { "total-equality-deletes", before->equality_deletes },
        { "manifests-created", 1 },
        { "manifests-kept", draft->kept->len },
        { "manifests-replaced", draft->table->manifests->len - draft->kept->len },
    };
    json_t *summary = json_pack("{ssssss}", "operation", "append", "engine-name", "kochab",
                                "engine-version", KOCHAB_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(summary, counts[i].key, json_sprintf("%" PRIu64, counts[i].value));
    return summary;
}

static json_t *describe(const Draft *draft, const Totals *before, const Location *list,
                        int64_t added_rows)
{
    const Table *table = draft->table;
    const ManifestListHeader *header = &draft->header;
    /* Readers refuse a history that runs backward, which a slow clock here would cause. */
    json_int_t timestamp = MAX(clock_now_ms(), json_get_int(table->snapshot, "timestamp-ms"));
    json_t *snapshot = json_pack("{sIsIsssOso}", "snapshot-id", (json_int_t)header->snapshot_id,
                                 "timestamp-ms", timestamp, "manifest-list", list->text,
                                 "schema-id", json_object_get(table->head, "current-schema-id"),
                                 "summary", summarize(draft, before));

    if (table->snapshot)
        json_object_set_new(snapshot, "parent-snapshot-id",
                            json_integer(header->parent_snapshot_id));
    if (table->format_version >= 2)
        json_object_set_new(snapshot, "sequence-number", json_integer(header->sequence_number));
    if (table->format_version >= 3) {
        json_object_set_new(snapshot, "first-row-id", json_integer(header->first_row_id));
        json_object_set_new(snapshot, "added-rows", json_integer(added_rows));
    }
    return snapshot;
}

static json_t *requirements(const Table *table)
{
    const char *uuid = metadata_uuid(table->metadata);
    json_t *all = json_array();

    if (uuid)
        json_array_append_new(all, json_pack("{ssss}", "type", "assert-table-uuid", "uuid", uuid));
    json_array_append_new(all, json_pack("{sssssO?}", "type", "assert-ref-snapshot-id", "ref",
                                         "main", "snapshot-id",
                                         json_object_get(table->snapshot, "snapshot-id")));
    json_array_append_new(all, json_pack("{sssO}", "type", "assert-current-schema-id",
                                         "current-schema-id",
                                         json_object_get(table->head, "current-schema-id")));
    json_array_append_new(all,
                          json_pack("{sssO}", "type", "assert-default-spec-id", "default-spec-id",
                                    json_object_get(table->head, "default-spec-id")));
    return all;
}

/* The update replaces the whole ref, so it repeats the branch's retention settings. */
static json_t *move_main(const Table *table, int64_t snapshot_id)
{
    json_t *update = json_pack("{sssssssI}", "action", "set-snapshot-ref", "ref-name", "main",
                               "type", "branch", "snapshot-id", (json_int_t)snapshot_id);
    json_t *main = json_object_get(json_object_get(table->head, "refs"), "main");

    if (main)
        json_object_update_missing(update, main);
    return update;
}

json_t *snapshot_write(const Table *table, const Totals *before, const Batch *batch,
                       int64_t snapshot_id, NewFiles *files, GError **error)
{
    int64_t last_sequence_number = json_get_int(table->head, "last-sequence-number");
    if (last_sequence_number == INT64_MAX)
        return fail_null(error, ERR_UNSUPPORTED, "the table has no sequence number left");

    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    Draft draft = { .table = table, .batch = batch, .files = files, .kept = kept };
    draft.header = (ManifestListHeader){
        .format_version = table->format_version,
        .snapshot_id = snapshot_id,
        .parent_snapshot_id =
            table->snapshot ? json_get_int(table->snapshot, "snapshot-id") : MANIFEST_NONE,
        .sequence_number = table->format_version >= 2 ? last_sequence_number + 1 : 0,
        .first_row_id = json_get_int(table->head, "next-row-id"),
    };
    random_bytes(draft.header.sync, sizeof draft.header.sync);

    g_autoptr(ManifestFile) manifest = write_manifest(&draft, error);
    if (!manifest)
        return NULL;
    int64_t added_rows = 0;
    g_autoptr(Location) list = write_list(&draft, manifest, &added_rows, error);
    if (!list)
        return NULL;

    return json_pack("{sos[{ssso}o]}", "requirements", requirements(table), "updates", "action",
                     "add-snapshot", "snapshot", describe(&draft, before, list, added_rows),
                     move_main(table, snapshot_id));
}
