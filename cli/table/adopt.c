#include "cli/output.h"
#include "cli/session.h"
#include "cli/table/table.h"

static void print_adoption(const char *table, const json_t *answer)
{
    const char *owns = json_is_true(json_object_get(answer, "owned-before")) ? "already owns"
                       : json_is_true(json_object_get(answer, "applied"))    ? "now owns"
                                                                             : "would own";
    size_t index;
    json_t *folder;

    print_line(stdout,
               "%s %s the files in these folders, for expiry, orphan removal and purge:", table,
               owns);
    json_array_foreach (json_object_get(answer, "folders"), index, folder)
        print_line(stdout, "  %s", json_string_value(folder));
}

bool table_adopt(int argc, char **argv, GError **error)
{
    gboolean dry_run = false;
    const GOptionEntry flags[] = {
        { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only show the folders" },
        { 0 },
    };
    const Usage usage = { "table adopt",
                          "NS.TABLE",
                          "Declares that nothing else uses the files of a registered or imported "
                          "table, so that they may be deleted.",
                          { flags } };
    g_auto(Session) session = { 0 };
    if (!session_open_table(&session, &usage, argc, argv, error))
        return false;

    g_autoptr(json_t) request = json_pack("{sb}", "dry-run", dry_run);
    return session_print(&session,
                         session_call_table(&session, "POST", "adopt", NULL, request, error),
                         print_adoption);
}
