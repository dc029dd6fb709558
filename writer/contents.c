#include "writer/contents.h"

#include "base/text.h"
#include "writer/data_file.h"
#include "writer/deletes.h"

typedef struct {
    GArray *prints;
    bool has_text;
} SeenFile;

struct Contents {
    char *reading; /* all that decides how a file's rows are read; see describe_reading() */
    GTree *seen;   /* path to SeenFile */
    GTree *live;   /* path to RowMarks */
    Totals totals;
    char *manifest_list; /* what `live` and `totals` are of; NULL if they are not complete */
    bool has_text;
};

static void seen_file_free(void *data)
{
    SeenFile *file = data;

    g_array_unref(file->prints);
    g_free(file);
}

static void row_marks_free(void *data)
{
    RowMarks *rows = data;

    g_free(rows->deleted);
    g_free(rows);
}

static void start_over(GTree **tree, GDestroyNotify free_value)
{
    g_clear_pointer(tree, g_tree_unref);
    *tree = g_tree_new_full(text_compare, NULL, g_free, free_value);
}

Contents *contents_new(void)
{
    return g_new0(Contents, 1);
}

void contents_free(Contents *contents)
{
    g_clear_pointer(&contents->seen, g_tree_unref);
    g_clear_pointer(&contents->live, g_tree_unref);
    g_free(contents->reading);
    g_free(contents->manifest_list);
    g_free(contents);
}

typedef struct {
    Contents *contents;
    const Table *table;
    const json_t *spec; /* of the manifest at hand */
} Refresh;

static bool add_data_file(Refresh *refresh, const ManifestEntry *entry, GError **error)
{
    Contents *contents = refresh->contents;
    SeenFile *file = g_tree_lookup(contents->seen, entry->path);

    if (!file || (contents->has_text && !file->has_text)) {
        SeenFile read = { .has_text = contents->has_text };
        read.prints =
            data_file_fingerprints(refresh->table, refresh->spec, entry, &read.has_text, error);
        if (!read.prints)
            return false;
        file = g_memdup2(&read, sizeof read);
        g_tree_insert(contents->seen, g_strdup(entry->path), file);
    }
    RowMarks rows = { entry->sequence_number, file->prints->len, g_new0(bool, file->prints->len) };
    g_tree_insert(contents->live, g_strdup(entry->path), g_memdup2(&rows, sizeof rows));

    contents->totals.data_files++;
    contents->totals.records += entry->record_count;
    return true;
}

/* A damaged manifest must not overflow a total. */
static void add_up(int64_t *total, int64_t amount)
{
    if (__builtin_add_overflow(*total, amount, total))
        *total = INT64_MAX;
}

static bool add_delete_file(Refresh *refresh, const ManifestEntry *entry, GError **error)
{
    Totals *totals = &refresh->contents->totals;

    totals->delete_files++;
    /* These may test any column, so their rows count as present until a rewrite drops them. */
    if (entry->content == FILE_EQUALITY_DELETES) {
        add_up(&totals->equality_deletes, entry->record_count);
        return true;
    }
    add_up(&totals->position_deletes, entry->record_count);
    return deletes_apply(refresh->table, entry, refresh->contents->live, error);
}

static bool add_entry(const ManifestEntry *entry, void *context, GError **error)
{
    Refresh *refresh = context;

    if (entry->status == ENTRY_DELETED)
        return true;
    /* Deletion vectors share files, and each counts its own part. */
    add_up(&refresh->contents->totals.bytes,
           entry->content_size == MANIFEST_NONE ? entry->file_size : entry->content_size);
    if (entry->content == FILE_DATA ? add_data_file(refresh, entry, error)
                                    : add_delete_file(refresh, entry, error))
        return true;
    g_prefix_error(error, "cannot read %s: ", entry->path);
    return false;
}

static bool add_manifests(Refresh *refresh, ManifestContent content, GError **error)
{
    const Table *table = refresh->table;

    for (guint i = 0; i < table->manifests->len; i++) {
        const ManifestFile *manifest = table->manifests->pdata[i];
        if (manifest->content != content)
            continue;

        g_autoptr(GBytes) file = table_read_manifest(table, manifest, error);
        if (!file)
            return false;
        refresh->spec = table_spec(table, manifest->spec_id);
        if (!manifest_read(file, manifest, add_entry, refresh, error)) {
            g_prefix_error(error, "manifest %s: ", manifest->path);
            return false;
        }
    }
    return true;
}

static void forget_dead_files(Contents *contents)
{
    for (GTreeNode *node = g_tree_node_first(contents->seen); node;) {
        const char *path = g_tree_node_key(node);

        node = g_tree_node_next(node);
        if (!contents_has_file(contents, path))
            g_tree_remove(contents->seen, path);
    }
}

static char *describe_reading(const Table *table)
{
    const char *uuid = metadata_uuid(table->metadata);
    GString *text = g_string_new(uuid);

    for (Column c = 0; c < FINGERPRINT_COLUMNS; c++) {
        const Field *field = &table->layout.fields[c];

        g_string_append_printf(text, "\n%" PRId32 " %d", field->id, field->type);
        for (GStrv name = table->mapped_names[c]; name && *name; name++)
            g_string_append_printf(text, " %s", *name);
    }
    return g_string_free(text, false);
}

bool contents_refresh(Contents *contents, const Table *table, bool with_text, GError **error)
{
    g_autofree char *reading = describe_reading(table);
    const char *manifest_list = json_get_string(table->snapshot, "manifest-list");

    if (g_strcmp0(reading, contents->reading) != 0) {
        start_over(&contents->seen, seen_file_free);
        g_free(contents->reading);
        contents->reading = g_steal_pointer(&reading);
    } else if (manifest_list && g_strcmp0(manifest_list, contents->manifest_list) == 0 &&
               (contents->has_text || !with_text)) {
        return true;
    }

    g_clear_pointer(&contents->manifest_list, g_free);
    start_over(&contents->live, row_marks_free);
    contents->totals = (Totals){ 0 };
    contents->has_text = with_text;

    Refresh refresh = { contents, table };
    if (!add_manifests(&refresh, MANIFEST_DATA, error) ||
        !add_manifests(&refresh, MANIFEST_DELETES, error))
        return false;
    forget_dead_files(contents);
    contents->manifest_list = g_strdup(manifest_list);
    return true;
}

void contents_offer(const Contents *contents, Candidates *candidates)
{
    for (GTreeNode *node = g_tree_node_first(contents->live); node; node = g_tree_node_next(node)) {
        const RowMarks *rows = g_tree_node_value(node);
        const SeenFile *file = g_tree_lookup(contents->seen, g_tree_node_key(node));

        for (size_t i = 0; i < rows->count; i++)
            if (!rows->deleted[i])
                candidates_add_row(candidates, &g_array_index(file->prints, Fingerprint, i));
    }
}

bool contents_has_file(const Contents *contents, const char *path)
{
    return g_tree_lookup(contents->live, path) != NULL;
}

const Totals *contents_totals(const Contents *contents)
{
    return &contents->totals;
}
