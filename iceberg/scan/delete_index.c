#include "iceberg/scan/delete_index.h"

#include "base/text.h"
#include "iceberg/scan/range.h"
#include "iceberg/scan/term.h"

/* The delete files that have one scope. */
typedef struct {
    GPtrArray *files; /* PlacedFile */
    bool sorted;      /* newest first */
} Group;

struct DeleteIndex {
    LayoutHistory *history;
    GTree *vectors;      /* a data file's path to its PlacedFile */
    GTree *by_path;      /* a data file's path to a Group */
    GTree *by_partition; /* a PlacedFile in the partition to a Group */
    Group *everywhere;   /* equality deletes of an unpartitioned spec */
};

static Group *group_new(void)
{
    Group *group = g_new0(Group, 1);

    group->files = g_ptr_array_new_with_free_func(g_free);
    return group;
}

static void group_free(void *data)
{
    Group *group = data;

    g_ptr_array_unref(group->files);
    g_free(group);
}

static int compare_partitions(const void *first, const void *second, void *unused)
{
    const PlacedFile *a = first;
    const PlacedFile *b = second;
    int order = (a->spec->id > b->spec->id) - (a->spec->id < b->spec->id);

    for (size_t i = 0; order == 0 && i < a->spec->count; i++)
        order =
            value_compare(&a->spec->fields[i].type, &a->file->partition[i], &b->file->partition[i]);
    return order;
}

DeleteIndex *delete_index_new(LayoutHistory *history)
{
    DeleteIndex *index = g_new0(DeleteIndex, 1);

    index->history = history;
    index->vectors = g_tree_new_full(text_compare, NULL, NULL, g_free);
    index->by_path = g_tree_new_full(text_compare, NULL, NULL, group_free);
    index->by_partition = g_tree_new_full(compare_partitions, NULL, NULL, group_free);
    index->everywhere = group_new();
    return index;
}

void delete_index_free(DeleteIndex *index)
{
    g_tree_unref(index->vectors);
    g_tree_unref(index->by_path);
    g_tree_unref(index->by_partition);
    group_free(index->everywhere);
    g_free(index);
}

static Group *group_for(GTree *groups, const void *key)
{
    Group *group = g_tree_lookup(groups, key);

    if (!group)
        g_tree_insert(groups, (void *)key, group = group_new());
    return group;
}

bool delete_index_add(DeleteIndex *index, const PlacedFile *deletes, GError **error)
{
    const ContentFile *file = deletes->file;
    const char *path = file->referenced_path;
    bool is_vector = g_str_equal(file->format, "puffin");

    if (file->content == FILE_DATA)
        return fail(error, ERR_CORRUPT, "Data file %s is in a delete manifest", file->path);
    if (is_vector && (!path || g_tree_lookup(index->vectors, path)))
        return fail(error, ERR_CORRUPT, "A deletion vector in %s is not the only one for %s",
                    file->path, path ?: "any data file");

    PlacedFile *kept = g_memdup2(deletes, sizeof *deletes);
    if (is_vector)
        g_tree_insert(index->vectors, (char *)path, kept);
    else if (path)
        g_ptr_array_add(group_for(index->by_path, path)->files, kept);
    else if (file->content == FILE_EQUALITY_DELETES && !deletes->spec->partitioned)
        g_ptr_array_add(index->everywhere->files, kept);
    else
        g_ptr_array_add(group_for(index->by_partition, kept)->files, kept);
    return true;
}

static bool is_above(const Type *type, const Datum *lower, const Datum *upper)
{
    return value_orders(type, lower, upper) == MAY_BE_GREATER;
}

static bool may_share_value(const SchemaField *column, const ContentFile *data,
                            const ContentFile *deletes)
{
    const Type *type = &column->type;
    ValueRange a = range_of_column(type, data, column->id);
    ValueRange b = range_of_column(type, deletes, column->id);

    if (a.may_be_null && b.may_be_null && !column_is_never_null(column))
        return true;
    if (a.only_null || b.only_null)
        return false;
    if (a.may_be_nan && b.may_be_nan)
        return true;
    return !a.lower.present || !a.upper.present || !b.lower.present || !b.upper.present ||
           (!is_above(type, &a.lower, &b.upper) && !is_above(type, &b.lower, &a.upper));
}

static bool may_share_row(DeleteIndex *index, const ContentFile *data, const ContentFile *deletes)
{
    for (size_t i = 0; i < deletes->equality_ids.count; i++) {
        const SchemaField *column =
            layout_history_column(index->history, deletes->equality_ids.items[i]);

        if (column && type_is_primitive(column->type.id) && !may_share_value(column, data, deletes))
            return false;
    }
    return true;
}

static int compare_newest_first(const void *a, const void *b)
{
    int64_t first = (*(const PlacedFile *const *)a)->file->sequence_number;
    int64_t second = (*(const PlacedFile *const *)b)->file->sequence_number;

    return (first < second) - (first > second);
}

/* Position deletes reach the data of their own commit, and equality deletes only older data. */
static void find_in_group(DeleteIndex *index, Group *group, const ContentFile *data,
                          bool with_positions, GPtrArray *found)
{
    if (!group)
        return;
    if (!group->sorted)
        g_ptr_array_sort(group->files, compare_newest_first);
    group->sorted = true;

    for (guint i = 0; i < group->files->len; i++) {
        const ContentFile *deletes = ((const PlacedFile *)group->files->pdata[i])->file;

        if (deletes->sequence_number < data->sequence_number)
            break;
        if (deletes->content == FILE_POSITION_DELETES
                ? with_positions
                : deletes->sequence_number > data->sequence_number &&
                      may_share_row(index, data, deletes))
            g_ptr_array_add(found, group->files->pdata[i]);
    }
}

void delete_index_find(DeleteIndex *index, const PlacedFile *data, GPtrArray *found)
{
    const ContentFile *file = data->file;
    PlacedFile *vector = g_tree_lookup(index->vectors, file->path);
    /* A vector holds all the position deletes that came before it. */
    bool has_vector = vector && vector->file->sequence_number >= file->sequence_number;

    g_ptr_array_set_size(found, 0);
    find_in_group(index, index->everywhere, file, false, found);
    find_in_group(index, g_tree_lookup(index->by_partition, data), file, !has_vector, found);
    find_in_group(index, g_tree_lookup(index->by_path, file->path), file, !has_vector, found);
    if (has_vector)
        g_ptr_array_add(found, vector);
}
