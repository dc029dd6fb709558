#include "cli/table/table.h"

#include <stdio.h>

static const Command verbs[] = {
    { "history", table_history, "List its snapshots, and who committed them" },
    { "rollback", table_rollback, "Go back to another snapshot" },
    { "tag", table_tag_or_branch, "Create, list or remove tags" },
    { "branch", table_tag_or_branch, "Create, list or remove branches" },
    { "undrop", table_undrop, "Bring a dropped table back" },
    { "purge", table_purge, "Delete a dropped table's files now" },
    { "adopt", table_adopt, "Let the files of a registered table be deleted" },
    { "health", table_health, "Find what slows it down, and the cures" },
    { "expire", table_expire, "Remove old snapshots, and the files that only they use" },
    { "orphans", table_orphans, "Delete the files that nothing refers to" },
    { "files", table_files, "Show the files that a filter reads, and what planning skips" },
    { NULL },
};

static void print_usage(FILE *out)
{
    fputs("Usage: kochab table VERB NS.TABLE [OPTION...]\n\nVerbs:\n", out);
    commands_print(verbs, out);
    fputs("\nQuote a part of the name that holds a dot: 'db.\"v1.2\"'.\n"
          "Run \"kochab table VERB --help\" for its options.\n",
          out);
}

bool command_table(int argc, char **argv, GError **error)
{
    if (argc < 2) {
        print_usage(stderr);
        return fail(error, ERR_USAGE, "table needs a verb");
    }
    if (asks_for_help(argv[1])) {
        print_usage(stdout);
        return true;
    }

    const Command *verb = commands_find(verbs, argv[1]);
    if (verb)
        return verb->run(argc - 1, argv + 1, error);
    return fail(error, ERR_USAGE, "unknown verb \"%s\"; see kochab table --help", argv[1]);
}
