/* Polaris's feature flags. A catalog's own properties override some; see warehouse_feature(). */
#pragma once

#include "base/json.h"

typedef enum {
    ALLOW_EXTERNAL_CATALOG_CREDENTIAL_VENDING,
    ALLOW_EXTERNAL_METADATA_FILE_LOCATION,
    ALLOW_INSECURE_STORAGE_TYPES,
    ALLOW_NAMESPACE_CUSTOM_LOCATION,
    ALLOW_NAMESPACE_LOCATION_OVERLAP,
    ALLOW_TABLE_LOCATION_OVERLAP,
    ALLOW_UNSTRUCTURED_TABLE_LOCATION,
    DROP_WITH_PURGE_ENABLED,
    ENABLE_GENERIC_TABLES,
    ENABLE_POLICY_STORE,
    PURGE_VIEW_METADATA_ON_DROP,
    FEATURE_COUNT
} Feature;

typedef struct {
    bool enabled[FEATURE_COUNT];
} Features;

/* Starts from the defaults and applies each NAME=VALUE of `settings`, which may be NULL. */
bool features_parse(Features *features, char *const *settings, GError **error);

/* The flag's value in a catalog with these properties. */
bool feature_enabled(const Features *features, Feature feature, const json_t *catalog_properties);

/* Fails with ERR_UNSUPPORTED if the flag is off for the server. */
bool feature_require(const Features *features, Feature feature, GError **error);
