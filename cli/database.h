/* The flags of the subcommands that work on the database itself, with or without a server. */
#pragma once

#include "db/db.h"

typedef struct {
    char *data_dir;
    char *url; /* of PostgreSQL; NULL for SQLite in the data directory */
    gboolean json;
    GStrv operands;
} DatabaseCommand;

void database_command_clear(DatabaseCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DatabaseCommand, database_command_clear)

/* `operand` names the one operand that must be given. It and the command's `own` may be NULL. */
bool database_command_read(DatabaseCommand *command, const char *operand, const char *summary,
                           const GOptionEntry *own, int argc, char **argv, GError **error);

/* With no `url`, the database is SQLite in `data_dir`. */
Db *database_open(const char *data_dir, const char *url, DbOpenMode mode, GError **error);
