#include "cli/database.h"

#include "cli/data_dir.h"
#include "cli/flags.h"
#include "cli/polaris/persistence.h"

void database_command_clear(DatabaseCommand *command)
{
    g_free(command->data_dir);
    g_free(command->url);
    g_strfreev(command->operands);
}

bool database_command_read(DatabaseCommand *command, const char *operand, const char *summary,
                           const GOptionEntry *own, int argc, char **argv, GError **error)
{
    g_autofree char *data_dir = NULL;
    const GOptionEntry flags[] = {
        { "data-dir", 0, 0, G_OPTION_ARG_FILENAME, &data_dir,
          "Where the SQLite database is ($XDG_DATA_HOME/kochab)", "DIR" },
        { "database", 0, 0, G_OPTION_ARG_FILENAME, &command->url,
          "Use PostgreSQL instead of SQLite", "postgresql://..." },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json, "Print JSON" },
        { 0 },
    };
    const Usage usage = { argv[0], operand, summary, { flags, own } };

    command->operands = flags_parse(&usage, argc, argv, error);
    command->data_dir = data_dir_path(data_dir);
    return command->operands && polaris_persistence_locate(&command->url, error) &&
           (!operand || g_strv_length(command->operands) == 1 ||
            fail(error, ERR_USAGE, "usage: kochab %s %s [OPTION...]", usage.command, operand));
}

Db *database_open(const char *data_dir, const char *url, DbOpenMode mode, GError **error)
{
    if (url)
        return db_open_postgres(url, mode, error);

    g_autofree char *path = g_build_filename(data_dir, DATABASE_FILE, NULL);
    if (mode == DB_OPEN_AS_IT_IS && !g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_null(error, ERR_NOT_FOUND,
                         "cannot find %s; give the server's --data-dir or --database", path);
    if (mode != DB_OPEN_AS_IT_IS &&
        !(data_dir_create(data_dir, error) && data_dir_create_database(data_dir, error)))
        return NULL;
    return db_open_sqlite(path, mode, error);
}
