#include "catalog/admin/connection_config.h"

#include "catalog/admin/fields.h"

static const Field connection_fields[] = {
    { "connectionType", FIELD_STRING },
    { "uri", FIELD_STRING },
    { "properties", FIELD_MAP },
    { "remoteCatalogName", FIELD_STRING, "ICEBERG_REST" },
    { "warehouse", FIELD_STRING, "HADOOP" },
    { "warehouse", FIELD_STRING, "HIVE" },
    { 0 },
};

/* `clientSecret` and `bearerToken` are not here, so they go no further than the request. */
static const Field authentication_fields[] = {
    { "authenticationType", FIELD_STRING },
    { "tokenUri", FIELD_STRING, "OAUTH" },
    { "clientId", FIELD_STRING, "OAUTH" },
    { "scopes", FIELD_STRINGS, "OAUTH" },
    { "roleArn", FIELD_REQUIRED_STRING, "SIGV4" },
    { "roleSessionName", FIELD_STRING, "SIGV4" },
    { "externalId", FIELD_STRING, "SIGV4" },
    { "signingRegion", FIELD_REQUIRED_STRING, "SIGV4" },
    { "signingName", FIELD_STRING, "SIGV4" },
    { "sessionPolicy", FIELD_STRING, "SIGV4" },
    { 0 },
};

json_t *connection_config_read(const Features *features, const json_t *given, GError **error)
{
    const char *type = NULL;
    const char *method = NULL;
    json_t *parameters = NULL;
    if (!feature_require(features, ENABLE_CATALOG_FEDERATION, error) ||
        !member_string(given, "connectionType", REQUIRED, &type, error) ||
        !member_object(given, "authenticationParameters", REQUIRED, &parameters, error) ||
        !member_string(parameters, "authenticationType", REQUIRED, &method, error))
        return NULL;
    if (!feature_lists(features, SUPPORTED_CATALOG_CONNECTION_TYPES, type))
        return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Unsupported connection type: %s", type);
    if (!feature_lists(features, SUPPORTED_EXTERNAL_CATALOG_AUTHENTICATION_TYPES, method))
        return fail_null(error, ERR_ILLEGAL_ARGUMENT, "Unsupported authentication type: %s",
                         method);

    g_autoptr(json_t) connection = fields_copy(connection_fields, type, given, error);
    json_t *kept =
        connection ? fields_copy(authentication_fields, method, parameters, error) : NULL;
    if (!kept)
        return NULL;
    json_object_set_new(connection, "authenticationParameters", kept);
    return g_steal_pointer(&connection);
}
