#include "writer/selection.h"

/* The distinct entries of one document, in the table's terms. */
typedef struct {
    const Feed *feed;
    GPtrArray *entries;
    GArray *prints;
} Offer;

static void offer_clear(void *data)
{
    Offer *offer = data;

    g_ptr_array_unref(offer->entries);
    g_array_unref(offer->prints);
}

static bool blame_entry(const Feed *feed, const FeedEntry *entry, GError **error)
{
    guint index = 0;

    g_ptr_array_find(feed->entries, entry, &index);
    g_prefix_error(error, "%s: entry %u: ", feed->name, index + 1);
    return false;
}

static bool offer_fill(Offer *offer, const Layout *layout, const Moment *now, GError **error)
{
    g_autoptr(GTree) distinct = entry_set_new();

    for (guint i = 0; i < offer->feed->entries->len; i++) {
        FeedEntry *entry = offer->feed->entries->pdata[i];
        Row row;

        if (g_tree_lookup(distinct, entry))
            continue;
        if (!layout_fill(layout, offer->feed, entry, now, &row, error))
            return blame_entry(offer->feed, entry, error);

        Fingerprint print = fingerprint_row(layout, &row);
        g_array_append_val(offer->prints, print);
        g_ptr_array_add(offer->entries, entry);
        g_tree_insert(distinct, entry, entry);
    }
    return true;
}

static Verdict *verdict_at(const Selection *selection, guint index)
{
    return &g_array_index(selection->verdicts, Verdict, index);
}

static GArray *make_offers(Selection *selection, const Layout *layout, const GPtrArray *documents)
{
    GArray *offers = g_array_new(false, false, sizeof(Offer));

    g_array_set_clear_func(offers, offer_clear);
    for (guint i = 0; i < documents->len; i++) {
        Offer offer = {
            .feed = documents->pdata[i],
            .entries = g_ptr_array_new(),
            .prints = g_array_new(false, false, sizeof(Fingerprint)),
        };
        offer_fill(&offer, layout, &selection->now, &verdict_at(selection, i)->error);
        g_array_append_val(offers, offer);
    }
    return offers;
}

/* Chooses all of the document's missing entries, or none. */
static void choose(Selection *selection, const Layout *layout, const Offer *offer,
                   Candidates *candidates, Verdict *verdict)
{
    g_autofree bool *held = candidates_match(candidates, offer->prints);
    guint first = selection->rows->len;

    for (guint i = 0; i < offer->entries->len; i++) {
        FeedEntry *entry = offer->entries->pdata[i];
        Row row;

        if (held[i])
            continue;
        if (!layout_fill(layout, offer->feed, entry, &selection->now, &row, &verdict->error) ||
            !layout_check_required(layout, &row, &verdict->error)) {
            blame_entry(offer->feed, entry, &verdict->error);
            g_array_set_size(selection->rows, first);
            g_ptr_array_set_size(selection->entries, (int)first);
            return;
        }
        g_array_append_val(selection->rows, row);
        g_ptr_array_add(selection->entries, entry);
    }
    verdict->added = selection->rows->len - first;
    for (guint i = 0; i < offer->prints->len; i++)
        if (!held[i])
            candidates_add_row(candidates, &g_array_index(offer->prints, Fingerprint, i));
}

static void verdict_clear(void *verdict)
{
    g_clear_error(&((Verdict *)verdict)->error);
}

Selection *selection_new(const Table *table, Contents *contents, const GPtrArray *documents,
                         bool with_text, GError **error)
{
    g_autoptr(Selection) selection = g_rc_box_new0(Selection);
    moment_now(&selection->now);
    selection->rows = g_array_new(false, false, sizeof(Row));
    selection->entries = g_ptr_array_new();
    selection->verdicts = g_array_new(false, true, sizeof(Verdict));
    g_array_set_clear_func(selection->verdicts, verdict_clear);
    g_array_set_size(selection->verdicts, documents->len);

    g_autoptr(GArray) offers = make_offers(selection, &table->layout, documents);
    g_autoptr(Candidates) candidates = candidates_new();
    for (guint i = 0; i < offers->len; i++) {
        const GArray *prints = g_array_index(offers, Offer, i).prints;

        with_text = with_text || match_needs_text(prints);
        for (guint e = 0; e < prints->len; e++)
            candidates_expect(candidates, &g_array_index(prints, Fingerprint, e));
    }
    if (!contents_refresh(contents, table, with_text, error))
        return NULL;
    contents_offer(contents, candidates);

    for (guint i = 0; i < offers->len; i++)
        if (!verdict_at(selection, i)->error)
            choose(selection, &table->layout, &g_array_index(offers, Offer, i), candidates,
                   verdict_at(selection, i));
    return g_steal_pointer(&selection);
}

Selection *selection_ref(Selection *selection)
{
    return g_rc_box_acquire(selection);
}

static void selection_clear(void *data)
{
    Selection *selection = data;

    g_array_unref(selection->rows);
    g_ptr_array_unref(selection->entries);
    g_array_unref(selection->verdicts);
}

void selection_unref(Selection *selection)
{
    g_rc_box_release_full(selection, selection_clear);
}

bool selection_has_same_entries(const Selection *a, const Selection *b)
{
    if (a->entries->len != b->entries->len)
        return false;
    for (guint i = 0; i < a->entries->len; i++)
        if (a->entries->pdata[i] != b->entries->pdata[i])
            return false;
    return true;
}
