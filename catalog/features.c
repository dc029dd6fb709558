#include "catalog/features.h"

#define FLAG(name, ...) [name] = { #name, __VA_ARGS__ }

static const struct {
    const char *name;
    bool by_default;
    const char *catalog_key; /* after "polaris.config." */
} flags[] = {
    FLAG(ALLOW_EXTERNAL_CATALOG_CREDENTIAL_VENDING, true, "enable.credential.vending"),
    FLAG(ALLOW_EXTERNAL_METADATA_FILE_LOCATION, false, "allow.external.metadata.file.location"),
    FLAG(ALLOW_INSECURE_STORAGE_TYPES, false),
    FLAG(ALLOW_NAMESPACE_CUSTOM_LOCATION, false, "namespace-custom-location.enabled"),
    FLAG(ALLOW_NAMESPACE_LOCATION_OVERLAP, false),
    FLAG(ALLOW_TABLE_LOCATION_OVERLAP, false, "allow.overlapping.table.location"),
    FLAG(ALLOW_UNSTRUCTURED_TABLE_LOCATION, false, "allow.unstructured.table.location"),
    /* Off in Polaris. Here a purge waits out the undrop window. */
    FLAG(DROP_WITH_PURGE_ENABLED, true, "drop-with-purge.enabled"),
    FLAG(ENABLE_GENERIC_TABLES, true),
    FLAG(ENABLE_POLICY_STORE, true),
    FLAG(PURGE_VIEW_METADATA_ON_DROP, true, "purge-view-metadata-on-drop"),
};
G_STATIC_ASSERT(G_N_ELEMENTS(flags) == FEATURE_COUNT);

static bool apply_setting(Features *features, const char *setting, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    if (g_strv_length(parts) != 2)
        return fail(error, ERR_USAGE, "feature \"%s\" must be NAME=VALUE", setting);

    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!g_str_equal(parts[0], flags[feature].name))
            continue;
        features->enabled[feature] = g_ascii_strcasecmp(parts[1], "true") == 0;
        return features->enabled[feature] || g_ascii_strcasecmp(parts[1], "false") == 0 ||
               fail(error, ERR_USAGE, "feature %s must be true or false", parts[0]);
    }
    return fail(error, ERR_USAGE, "unknown feature \"%s\"", parts[0]);
}

bool features_parse(Features *features, char *const *settings, GError **error)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        features->enabled[feature] = flags[feature].by_default;
    for (; settings && *settings; settings++)
        if (!apply_setting(features, *settings, error))
            return false;
    return true;
}

bool feature_enabled(const Features *features, Feature feature, const json_t *catalog_properties)
{
    if (flags[feature].catalog_key) {
        g_autofree char *key = g_strconcat("polaris.config.", flags[feature].catalog_key, NULL);
        const char *value = json_get_string(catalog_properties, key);

        if (value)
            return g_ascii_strcasecmp(value, "true") == 0;
    }
    return features->enabled[feature];
}

bool feature_require(const Features *features, Feature feature, GError **error)
{
    return feature_enabled(features, feature, NULL) ||
           fail(error, ERR_UNSUPPORTED, "Feature not enabled: %s", flags[feature].name);
}
