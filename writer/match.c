#include "writer/match.h"

#define ALL_COLUMNS (ONLY(FINGERPRINT_COLUMNS) - 1)

/* The columns that can name an entry, best first. */
static const Column naming_order[] = {
    COLUMN_ID, COLUMN_LINK, COLUMN_TITLE, COLUMN_SUMMARY, COLUMN_CONTENT,
};

/* Rows are filed under their feed and best name. Whatever entry they match has both values too. */
typedef struct {
    uint64_t feed;
    uint64_t name;
} Label;

struct Candidates {
    GTree *rows; /* Label to a GArray of Fingerprint */
};

static int compare_labels(const void *a, const void *b, void *unused)
{
    return memcmp(a, b, sizeof(Label));
}

Candidates *candidates_new(void)
{
    Candidates *candidates = g_new0(Candidates, 1);

    candidates->rows = g_tree_new_full(compare_labels, NULL, g_free, (GDestroyNotify)g_array_unref);
    return candidates;
}

void candidates_free(Candidates *candidates)
{
    g_tree_unref(candidates->rows);
    g_free(candidates);
}

#define LABELS_PER_ENTRY (2 * (G_N_ELEMENTS(naming_order) + 1))

/* Each label that a row of this entry can have: the row may lack any of the entry's values. */
static Label entry_label(const Fingerprint *entry, size_t index)
{
    size_t rank = index / 2;

    return (Label){
        .feed = index % 2 ? entry->of[COLUMN_FEED] : 0,
        .name = rank < G_N_ELEMENTS(naming_order) ? entry->of[naming_order[rank]] : 0,
    };
}

void candidates_expect(Candidates *candidates, const Fingerprint *entry)
{
    for (size_t i = 0; i < LABELS_PER_ENTRY; i++) {
        Label label = entry_label(entry, i);

        if (!g_tree_lookup(candidates->rows, &label))
            g_tree_insert(candidates->rows, g_memdup2(&label, sizeof label),
                          g_array_new(false, false, sizeof(Fingerprint)));
    }
}

void candidates_add_row(Candidates *candidates, const Fingerprint *row)
{
    Label label = { .feed = row->of[COLUMN_FEED] };

    for (size_t i = 0; i < G_N_ELEMENTS(naming_order) && !label.name; i++)
        label.name = row->of[naming_order[i]];

    GArray *rows = g_tree_lookup(candidates->rows, &label);
    if (rows)
        g_array_append_vals(rows, row, 1);
}

/*
 * Orders pointers to fingerprints, those with the fewest values first. Ties are broken so that a
 * match does not depend on the order of a document's entries or of a table's files.
 */
static int compare_fullness(const void *left, const void *right)
{
    const Fingerprint *a = *(const Fingerprint *const *)left;
    const Fingerprint *b = *(const Fingerprint *const *)right;
    int order =
        __builtin_popcount(fingerprint_columns(a)) - __builtin_popcount(fingerprint_columns(b));

    return order ? order : memcmp(a, b, sizeof *a);
}

static GPtrArray *rows_for(const Candidates *candidates, const GArray *entries)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    GPtrArray *found = g_ptr_array_new();

    for (guint e = 0; e < entries->len; e++) {
        for (size_t i = 0; i < LABELS_PER_ENTRY; i++) {
            Label label = entry_label(&g_array_index(entries, Fingerprint, e), i);
            GArray *rows = g_tree_lookup(candidates->rows, &label);

            if (rows->len > 0 && g_hash_table_add(taken, rows))
                for (guint r = 0; r < rows->len; r++)
                    g_ptr_array_add(found, &g_array_index(rows, Fingerprint, r));
        }
    }
    g_ptr_array_sort(found, compare_fullness);
    return found;
}

/* The entries of a document that agree in some set of columns, sparsest first. */
typedef struct {
    GPtrArray *entries;
    guint next; /* those before this one are held */
} Group;

typedef struct {
    const Fingerprint *first;
    bool *held;                     /* by distance from `first` */
    GPtrArray *entries;             /* sparsest first */
    GTree *groups[ALL_COLUMNS + 1]; /* for each set of columns, made when first needed */
} Document;

static void group_free(void *data)
{
    Group *group = data;

    g_ptr_array_unref(group->entries);
    g_free(group);
}

static int compare_in_columns(const void *left, const void *right, void *columns)
{
    const Fingerprint *a = left;
    const Fingerprint *b = right;

    for (Column c = 0; c < FINGERPRINT_COLUMNS; c++)
        if ((GPOINTER_TO_UINT(columns) & ONLY(c)) && a->of[c] != b->of[c])
            return a->of[c] < b->of[c] ? -1 : 1;
    return 0;
}

static GTree *group_by(const GPtrArray *entries, Columns columns)
{
    GTree *groups =
        g_tree_new_full(compare_in_columns, GUINT_TO_POINTER(columns), NULL, group_free);

    for (guint i = 0; i < entries->len; i++) {
        Group *group = g_tree_lookup(groups, entries->pdata[i]);

        if (!group) {
            group = g_new0(Group, 1);
            group->entries = g_ptr_array_new();
            g_tree_insert(groups, entries->pdata[i], group);
        }
        g_ptr_array_add(group->entries, entries->pdata[i]);
    }
    return groups;
}

/* The entries that equal `row` in `columns`, where no value equals no value; or NULL. */
static Group *agreeing(Document *document, const Fingerprint *row, Columns columns)
{
    if (!document->groups[columns])
        document->groups[columns] = group_by(document->entries, columns);
    return g_tree_lookup(document->groups[columns], row);
}

static void hold_next(Document *document, Group *group)
{
    while (group->next < group->entries->len) {
        const Fingerprint *entry = group->entries->pdata[group->next++];
        bool *held = &document->held[entry - document->first];

        if (!*held) {
            *held = true;
            return;
        }
    }
}

/* Gives the row to one entry that has all of the row's values. False if there is none. */
static bool match_unchanged(Document *document, const Fingerprint *row)
{
    Columns known = fingerprint_columns(row);
    Group *group = agreeing(document, row, known & NAMING_COLUMNS ? known : ALL_COLUMNS);

    if (group)
        hold_next(document, group);
    return group != NULL;
}

/* The columns that stay the same when the row's entry is edited. */
static Columns key_of(const Fingerprint *row)
{
    Columns known = fingerprint_columns(row);
    Columns feed = known & ONLY(COLUMN_FEED);
    Columns id_and_link = ONLY(COLUMN_ID) | ONLY(COLUMN_LINK);

    if (!(known & id_and_link))
        return feed | NAMING_COLUMNS;
    /* An id is unique only within its feed, so without the feed the link must agree too. */
    if (!feed)
        return known & id_and_link;
    return feed | (known & ONLY(COLUMN_ID) ? ONLY(COLUMN_ID) : id_and_link);
}

/* A row that has no id, but a link and a date. */
static bool is_dated_link(const Fingerprint *row)
{
    return !row->of[COLUMN_ID] && row->of[COLUMN_LINK] && row->of[COLUMN_PUBLISHED];
}

bool match_row_needs_text(const Fingerprint *row)
{
    return !row->of[COLUMN_ID] && !is_dated_link(row);
}

/* Gives the row to the only entry with its key, or else to the only one with its key and date. */
static void match_edited(Document *document, const Fingerprint *row)
{
    Group *group = agreeing(document, row, key_of(row));

    /* The entry may have gained its id since, from the feed or through a new column. */
    if (!group && is_dated_link(row))
        group = agreeing(document, row, fingerprint_columns(row) & KEY_COLUMNS);
    else if (group && group->entries->len > 1)
        group = agreeing(document, row, key_of(row) | ONLY(COLUMN_PUBLISHED));
    if (group && group->entries->len == 1)
        hold_next(document, group);
}

bool *candidates_match(const Candidates *candidates, const GArray *entries)
{
    g_autoptr(GPtrArray) rows = rows_for(candidates, entries);
    g_autoptr(GPtrArray) edited = g_ptr_array_new();
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    Document document = {
        .first = (const Fingerprint *)entries->data,
        .held = g_new0(bool, entries->len),
        .entries = sorted,
    };

    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(sorted, &g_array_index(entries, Fingerprint, i));
    g_ptr_array_sort(sorted, compare_fullness);

    /* The fullest rows choose first, since they have the least choice. */
    for (guint i = rows->len; i-- > 0;)
        if (!match_unchanged(&document, rows->pdata[i]))
            g_ptr_array_add(edited, rows->pdata[i]);
    for (guint i = 0; i < edited->len; i++)
        match_edited(&document, edited->pdata[i]);

    for (size_t i = 0; i < G_N_ELEMENTS(document.groups); i++)
        g_clear_pointer(&document.groups[i], g_tree_unref);
    return document.held;
}

static bool any_share(const GArray *entries, Column column)
{
    g_autoptr(GTree) seen =
        g_tree_new_with_data(compare_in_columns, GUINT_TO_POINTER(ONLY(column)));

    for (guint i = 0; i < entries->len; i++) {
        Fingerprint *entry = &g_array_index(entries, Fingerprint, i);

        if (entry->of[column] && g_tree_lookup(seen, entry))
            return true;
        g_tree_insert(seen, entry, entry);
    }
    return false;
}

bool match_needs_text(const GArray *entries)
{
    return any_share(entries, COLUMN_ID) || any_share(entries, COLUMN_LINK);
}
