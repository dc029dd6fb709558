#include "writer/batch.h"

#include "base/random.h"
#include "iceberg/parquet/parquet_writer.h"

static int compare_partitions(const void *a, const void *b, void *unused)
{
    return partition_compare(a, b);
}

/* Maps each partition to its rows (Row *), in their order. */
static GTree *split_by_partition(const Table *table, const GArray *rows)
{
    GTree *partitions = g_tree_new_full(compare_partitions, NULL, (GDestroyNotify)g_array_unref,
                                        (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < rows->len; i++) {
        Row *row = &g_array_index(rows, Row, i);
        g_autoptr(GArray) partition = partitioning_apply(table->partitioning, row);
        GPtrArray *members = g_tree_lookup(partitions, partition);

        if (!members) {
            members = g_ptr_array_new();
            g_tree_insert(partitions, g_steal_pointer(&partition), members);
        }
        g_ptr_array_add(members, row);
    }
    return partitions;
}

static GBytes *encode(const Layout *layout, const GPtrArray *rows, FileMetrics **metrics,
                      GError **error)
{
    ParquetColumn columns[COLUMN_COUNT];
    Column sources[COLUMN_COUNT];
    size_t count = 0;

    for (Column c = 0; c < COLUMN_COUNT; c++) {
        const Field *field = &layout->fields[c];

        if (layout->present & ONLY(c)) {
            columns[count] =
                (ParquetColumn){ field->id, field->name, field->type, field->required };
            sources[count++] = c;
        }
    }
    g_autoptr(ParquetWriter) writer = parquet_writer_new(columns, count, error);
    if (!writer)
        return NULL;

    for (guint r = 0; r < rows->len; r++) {
        const Row *row = rows->pdata[r];
        Datum values[COLUMN_COUNT];

        for (size_t i = 0; i < count; i++)
            values[i] = row->values[sources[i]];
        if (!parquet_writer_add(writer, values, error))
            return NULL;
    }
    return parquet_writer_finish(writer, metrics);
}

static bool write_file(Batch *batch, const Table *table, GArray *partition, const GPtrArray *rows,
                       GError **error)
{
    /* No folder for each partition: readers need none, and feed text stays out of paths. */
    g_autofree char *uuid = random_uuid();
    g_autofree char *name = g_strconcat(uuid, ".parquet", NULL);
    g_autoptr(Location) location = location_join(table->data_folder, name, error);
    if (!location)
        return false;

    g_autoptr(FileMetrics) metrics = NULL;
    g_autoptr(GBytes) content = encode(&table->layout, rows, &metrics, error);
    if (!content || !new_files_create(batch->stored, location, content, error))
        return false;

    BatchFile file = { g_steal_pointer(&location), g_array_ref(partition),
                       g_steal_pointer(&metrics) };
    g_array_append_val(batch->files, file);
    return true;
}

static void batch_file_clear(void *data)
{
    BatchFile *file = data;

    location_unref(file->location);
    g_array_unref(file->partition);
    file_metrics_free(file->metrics);
}

static char *describe_target(const Table *table)
{
    g_autoptr(json_t) target = json_pack("[s?sOO]", metadata_uuid(table->metadata),
                                         table->data_folder->text, table->schema, table->spec);

    return json_text(target);
}

Batch *batch_write(const Table *table, Selection *selection, GError **error)
{
    g_autoptr(GTree) partitions = split_by_partition(table, selection->rows);
    g_autoptr(Batch) batch = g_new0(Batch, 1);

    batch->selection = selection_ref(selection);
    batch->written_for = describe_target(table);
    batch->stored = new_files_new(table);
    batch->files = g_array_new(false, false, sizeof(BatchFile));
    g_array_set_clear_func(batch->files, batch_file_clear);

    for (GTreeNode *node = g_tree_node_first(partitions); node; node = g_tree_node_next(node)) {
        if (!write_file(batch, table, g_tree_node_key(node), g_tree_node_value(node), error)) {
            new_files_delete(batch->stored);
            return NULL;
        }
    }
    return g_steal_pointer(&batch);
}

void batch_free(Batch *batch)
{
    g_array_unref(batch->files);
    new_files_free(batch->stored);
    g_free(batch->written_for);
    selection_unref(batch->selection);
    g_free(batch);
}

bool batch_serves(const Batch *batch, const Table *table, const Selection *selection)
{
    g_autofree char *target = describe_target(table);

    return g_str_equal(target, batch->written_for) &&
           selection_has_same_entries(batch->selection, selection);
}
