#include "cli/flags.h"

#include "base/clock.h"
#include "base/text.h"

static bool read_switch(const char *variable, const char *value, gboolean *out, GError **error)
{
    bool on = text_is_true(value) || g_str_equal(value, "1");

    if (!on && g_ascii_strcasecmp(value, "false") != 0 && !g_str_equal(value, "0"))
        return fail(error, ERR_USAGE, "%s must be true or false, not \"%s\"", variable, value);
    *out = *out || on;
    return true;
}

static bool read_environment(const GOptionEntry *flag, GError **error)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(flag->long_name, -1), "-", '_');
    g_autofree char *variable = g_strconcat("KOCHAB_", upper, NULL);
    const char *value = g_getenv(variable);

    if (!value || !*value)
        return true;
    if (flag->arg == G_OPTION_ARG_NONE)
        return read_switch(variable, value, flag->arg_data, error);

    if (flag->arg == G_OPTION_ARG_FILENAME_ARRAY) {
        GStrv *list = flag->arg_data;
        if (!*list)
            *list = g_strsplit(value, ",", -1);
    } else {
        char **text = flag->arg_data;
        if (!*text)
            *text = g_strdup(value);
    }
    return true;
}

GStrv flags_parse(const Usage *usage, int argc, char **argv, GError **error)
{
    g_autofree char *synopsis = g_strconcat("kochab ", usage->command, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_auto(GStrv) operands = NULL;
    const GOptionEntry remaining[] = {
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands },
        { 0 },
    };

    g_set_prgname(synopsis);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(
        context, "Each flag is also an environment variable: --data-dir is KOCHAB_DATA_DIR.");
    g_option_context_add_main_entries(context, remaining, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(usage->flags) && usage->flags[i]; i++)
        g_option_context_add_main_entries(context, usage->flags[i], NULL);

    if (!g_option_context_parse(context, &argc, &argv, error)) {
        error_wrap(error, ERR_USAGE, "%s", usage->command);
        return NULL;
    }
    if (operands && !usage->operands)
        return fail_null(error, ERR_USAGE, "%s takes only flags", usage->command);

    for (size_t i = 0; i < G_N_ELEMENTS(usage->flags); i++)
        for (const GOptionEntry *flag = usage->flags[i]; flag && flag->long_name; flag++)
            if (!read_environment(flag, error))
                return NULL;
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

bool flag_count(const char *flag, const char *text, int64_t most, int64_t *count, GError **error)
{
    return !text || g_ascii_string_to_signed(text, 10, 1, most, count, NULL) ||
           fail(error, ERR_USAGE, "%s must be a number from 1 to %" PRId64, flag, most);
}

bool flag_duration(const char *flag, const char *text, int64_t *ms, GError **error)
{
    return !text || duration_parse(text, ms, error) || error_wrap(error, ERR_USAGE, "%s", flag);
}
