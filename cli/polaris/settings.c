#include "cli/polaris/settings.h"

#include "base/log.h"
#include "cli/polaris/environment.h"
#include "cli/polaris/rules.h"

static void *flag_target(const Usage *usage, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(usage->flags); i++)
        for (const GOptionEntry *flag = usage->flags[i]; flag && flag->long_name; flag++)
            if (g_str_equal(flag->long_name, name))
                return flag->arg_data;
    g_error("%s has no flag --%s", usage->command, name);
}

static bool fail_disagreement(const char *flag, GError **error)
{
    return fail(error, ERR_USAGE, "--%s is set too, and differs; keep one of them", flag);
}

static bool set_text(char **target, const char *flag, const char *value, GError **error)
{
    if (!*target)
        *target = g_strdup(value);
    return g_str_equal(*target, value) || fail_disagreement(flag, error);
}

static bool set_list(GStrv *target, const char *flag, const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);

    for (char **item = items; *item; item++)
        g_strstrip(*item);
    if (!*target)
        *target = g_strdupv(items);
    return g_strv_equal((const char *const *)*target, (const char *const *)items) ||
           fail_disagreement(flag, error);
}

/* P1DT2H is 1d2h. What is malformed stays so, for the flag's own check. */
static bool set_duration(char **target, const char *flag, const char *value, GError **error)
{
    g_autoptr(GString) text = g_string_ascii_down(g_string_new(value));

    if (text->str[0] == 'p')
        g_string_replace(g_string_erase(text, 0, 1), "t", "", 1);
    else if (g_ascii_isdigit(text->str[text->len - 1]))
        g_string_append_c(text, 's');
    return set_text(target, flag, text->str, error);
}

/* One of `host` and `port` is NULL, and that part stays. */
static void change_address(char **address, const char *host, const char *port)
{
    g_autofree char *old = *address;
    char *colon = strrchr(old, ':');

    if (colon)
        *colon = '\0';
    port = port ?: colon ? colon + 1 : "";
    *address = host && strchr(host, ':') ? g_strdup_printf("[%s]:%s", host, port)
                                         : g_strdup_printf("%s:%s", host ?: old, port);
}

static bool add_feature(GStrv *features, const char *name, const char *value, GError **error)
{
    g_autofree char *start = g_strconcat(name, "=", NULL);
    g_autofree char *setting = g_strconcat(start, value, NULL);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    for (char **given = *features; given && *given; given++) {
        if (g_str_has_prefix(*given, start) && !g_str_equal(*given, setting))
            return fail_disagreement("feature", error);
        g_strv_builder_add(all, *given);
    }
    g_strv_builder_add(all, setting);
    g_strfreev(*features);
    *features = g_strv_builder_end(all);
    return true;
}

static bool refuse(const PolarisRule *rule, const char *value, GError **error)
{
    if (!rule->only)
        return fail(error, ERR_USAGE, "Kochab does not honour it; %s", rule->advice);
    return g_ascii_strcasecmp(value, rule->only) == 0 ||
           fail(error, ERR_USAGE, "Kochab honours only the value %s; %s", rule->only, rule->advice);
}

static bool apply(const Usage *usage, const char *key, const PolarisSetting *setting,
                  GError **error)
{
    const PolarisRule *rule = polaris_rule(key);
    const char *value = setting->value;

    switch (rule->action) {
    case RULE_FLAG:
        return set_text(flag_target(usage, rule->flag), rule->flag, value, error);
    case RULE_LIST:
        return set_list(flag_target(usage, rule->flag), rule->flag, value, error);
    case RULE_DURATION:
        return set_duration(flag_target(usage, rule->flag), rule->flag, value, error);
    case RULE_FEATURE:
        return add_feature(flag_target(usage, rule->flag), key + strlen(rule->key), value, error);
    case RULE_REFUSE:
        return refuse(rule, value, error);
    case RULE_HOST:
        change_address(flag_target(usage, rule->flag), value, NULL);
        break;
    case RULE_PORT:
        change_address(flag_target(usage, rule->flag), NULL, value);
        break;
    case RULE_CREDENTIALS:
        g_setenv(key, value, true);
        break;
    case RULE_NOTE:
        log_warning("%s has no effect; %s", setting->name, rule->advice);
        break;
    case RULE_DATABASE:
        break;
    }
    return true;
}

/* Where Polaris's image reads mounted files, such as the one that its Helm chart writes. */
static bool refuse_files(GError **error)
{
    static const char *const files[] = { "/deployments/config/application.properties",
                                         "/deployments/config/application-prod.properties",
                                         "/deployments/.env" };

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_file_test(files[i], G_FILE_TEST_EXISTS))
            return fail(error, ERR_USAGE,
                        "Kochab does not read %s; give its settings as environment variables, and "
                        "remove the file",
                        files[i]);
    return true;
}

bool polaris_settings_apply(const Usage *usage, PolarisPersistence *persistence, GError **error)
{
    g_autoptr(GTree) settings = refuse_files(error) ? polaris_environment_read(error) : NULL;
    if (!settings)
        return false;

    for (GTreeNode *node = g_tree_node_first(settings); node; node = g_tree_node_next(node))
        if (!apply(usage, g_tree_node_key(node), g_tree_node_value(node), error))
            return polaris_blame(settings, g_tree_node_key(node), error);
    return polaris_persistence_read(settings, flag_target(usage, "database"), persistence, error);
}
