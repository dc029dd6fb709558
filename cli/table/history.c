#include "base/human.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/table/snapshots.h"
#include "cli/table/table.h"

#define USUAL_LIMIT 50
#define PAGE_SIZE 1000

static bool read_limit(const char *text, bool json, guint64 *limit, GError **error)
{
    *limit = text || json ? UINT64_MAX : USUAL_LIMIT;
    return !text || g_str_equal(text, "all") ||
           g_ascii_string_to_unsigned(text, 10, 1, UINT64_MAX, limit, NULL) ||
           fail(error, ERR_USAGE, "--limit must be a positive number, or all");
}

/* The last page, with the snapshots of all the pages. */
static json_t *fetch(Session *session, json_t *query, guint64 limit, GError **error)
{
    g_autoptr(json_t) snapshots = json_array();

    for (;;) {
        int size = (int)MIN(limit - json_array_size(snapshots), PAGE_SIZE);
        json_object_set_new(query, "pageSize", json_sprintf("%d", size));

        json_t *page = session_call_table(session, "GET", "history", query, NULL, error);
        if (!page)
            return NULL;
        json_array_extend(snapshots, json_object_get(page, "snapshots"));
        if (json_array_size(snapshots) >= limit || !json_get_string(page, "next-page-token")) {
            json_object_set(page, "snapshots", snapshots);
            return page;
        }
        json_object_set(query, "pageToken", json_object_get(page, "next-page-token"));
        json_decref(page);
    }
}

static void print_history(const char *table, const json_t *history)
{
    const json_t *snapshots = json_object_get(history, "snapshots");
    g_autofree char *all = count_of(json_get_int(history, "snapshot-count"), "snapshot");

    if (json_array_size(snapshots) == 0)
        print_line(stdout, "%s has no snapshots to show.", table);
    else
        print_snapshots(snapshots);
    if (json_get_string(history, "next-page-token"))
        print_line(stdout, "That is %zu of %s; --limit all shows the rest.",
                   json_array_size(snapshots), all);
}

bool table_history(int argc, char **argv, GError **error)
{
    g_autofree char *limit_text = NULL;
    g_autofree char *ref = NULL;
    g_autofree char *from = NULL;
    const GOptionEntry flags[] = {
        { "limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
          "Show this many snapshots (50; all with --json)", "N|all" },
        { "ref", 0, 0, G_OPTION_ARG_FILENAME, &ref, "Show only what led to this branch or tag",
          "NAME" },
        { "from", 0, 0, G_OPTION_ARG_FILENAME, &from, "Start at this snapshot", "ID|TIME|TAG" },
        { 0 },
    };
    const Usage usage = {
        "table history", "NS.TABLE", "Lists a table's snapshots, newest first.", { flags }
    };
    g_auto(Session) session = { 0 };
    guint64 limit;
    if (!session_open_table(&session, &usage, argc, argv, error) ||
        !read_limit(limit_text, session.connection.json, &limit, error))
        return false;

    g_autoptr(json_t) query = json_pack("{ss* ss*}", "ref", ref, "from", from);
    g_autoptr(json_t) history = fetch(&session, query, limit, error);
    if (history && session.connection.json)
        print_json(history);
    else if (history)
        print_history(session.operands[0], history);
    return history != NULL;
}
