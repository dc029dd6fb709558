/* Command-line flags, each of which is also KOCHAB_<FLAG> in the environment. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *command;  /* "ingest" */
    const char *operands; /* "FEED..."; NULL if the command takes none */
    const char *summary;
    /*
     * Tables of flags; unused ones are NULL. A flag is G_OPTION_ARG_NONE, G_OPTION_ARG_FILENAME or
     * G_OPTION_ARG_FILENAME_ARRAY (the STRING kinds would depend on the locale), and starts unset.
     */
    const GOptionEntry *flags[3];
} Usage;

/*
 * Sets the flags from the arguments, then the unset ones from the environment, where a repeatable
 * flag is a comma-separated list. Returns the operands, or fails with ERR_USAGE. `--help` exits.
 */
GStrv flags_parse(const Usage *usage, int argc, char **argv, GError **error);

/*
 * Read a flag's value. If `text` is NULL the result stays as it is. Anything else than a count from
 * 1 to `most`, or a duration, is ERR_USAGE.
 */
bool flag_count(const char *flag, const char *text, int64_t most, int64_t *count, GError **error);
bool flag_duration(const char *flag, const char *text, int64_t *ms, GError **error);
