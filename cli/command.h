/* The subcommands. Each gets its own arguments, with its name first. */
#pragma once

#include "base/error.h"

/*
 * A command that fails sets `error`, which main() prints. ERR_USAGE exits with 2, and any other
 * code with 1.
 */
bool command_serve(int argc, char **argv, GError **error);
bool command_ingest(int argc, char **argv, GError **error);
bool command_ls(int argc, char **argv, GError **error);
bool command_table(int argc, char **argv, GError **error);
bool command_import(int argc, char **argv, GError **error);
bool command_config(int argc, char **argv, GError **error);
bool command_audit(int argc, char **argv, GError **error);
bool command_backup(int argc, char **argv, GError **error);
bool command_restore(int argc, char **argv, GError **error);
bool command_check(int argc, char **argv, GError **error);
bool command_ready(int argc, char **argv, GError **error);
bool command_jobs(int argc, char **argv, GError **error);
