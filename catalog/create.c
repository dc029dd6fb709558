/* The operations that bring a table or view into the catalog: create, staged create and register.
 */
#include "base/clock.h"
#include "base/random.h"
#include "catalog/commit.h"
#include "catalog/placement.h"
#include "catalog/reachable.h"
#include "catalog/tables.h"
#include "iceberg/metadata/change.h"

/* Copies the catalog's properties that start with `prefix`, without it. */
static void add_prefixed(json_t *properties, const Warehouse *warehouse, const char *prefix)
{
    const char *key;
    json_t *value;

    json_object_foreach (warehouse->entity->properties, key, value)
        if (g_str_has_prefix(key, prefix))
            json_object_set(properties, key + strlen(prefix), value);
}

static json_t *initial_properties(const Warehouse *warehouse, const Swap *swap, GError **error)
{
    g_autoptr(json_t) requested = member_properties(swap->request, "properties", OPTIONAL, error);
    if (!requested || !properties_check(requested, error))
        return NULL;

    json_t *properties = json_object();
    add_prefixed(properties, warehouse, "table-default.");
    if (swap->kind == KIND_TABLE) {
        g_autoptr(GDateTime) now = g_date_time_new_now_utc();
        g_autofree char *stamp = g_date_time_format_iso8601(now);

        json_object_set_new(properties, "created-at", json_string(stamp));
    }
    json_object_update(properties, requested);
    if (swap->kind == KIND_TABLE)
        add_prefixed(properties, warehouse, "table-override.");
    return properties;
}

/* A named location keeps its spelling, such as s3a://, which the client's own files will use. */
static char *choose_location(const Swap *swap, Attempt *attempt, GError **error)
{
    const char *named = NULL;
    if (!member_string(swap->request, "location", OPTIONAL, &named, error))
        return NULL;
    if (named)
        return g_strdup(named);

    attempt->origin = swap->default_taken ? CLAIM_UNIQUE : CLAIM_DEFAULT;
    g_autoptr(Location) folder =
        placement_default(attempt->at, swap->id->name, swap->default_taken, error);
    return folder ? g_strdup(folder->text) : NULL;
}

static bool prepare_create(Call *call, const Swap *swap, Attempt *attempt, GError **error)
{
    const Resolved *at = attempt->at;
    bool is_table = swap->kind == KIND_TABLE;
    Privileges needs = kinds[swap->kind].create |
                       (is_table && call->wants_delegation ? PRIV(TABLE_WRITE_DATA) : 0);
    if (!require_namespace(call, at, swap->id->namespace, needs, error) ||
        !swap_check_name_free(swap, at, error) ||
        (is_table &&
         !member_bool(swap->request, "stage-create", OPTIONAL, &attempt->staged, error)))
        return false;

    g_autoptr(json_t) properties = initial_properties(at->warehouse, swap, error);
    g_autofree char *location = properties ? choose_location(swap, attempt, error) : NULL;
    if (!location)
        return false;

    g_autofree char *uuid = random_uuid();
    const Creation creation = { uuid, location, properties, clock_now_ms() };
    attempt->next = metadata_create(metadata_kind_of(swap->kind), swap->request, &creation, error);
    return attempt->next != NULL;
}

static bool authorize_register(const Call *call, const Swap *swap, const Resolved *at,
                               GError **error)
{
    bool is_table = swap->kind == KIND_TABLE;
    bool overwrite = false;
    Privileges data = is_table && call->wants_delegation ? PRIV(TABLE_READ_DATA) : 0;

    if (is_table && !member_bool(swap->request, "overwrite", OPTIONAL, &overwrite, error))
        return false;
    if (overwrite && at->leaf && at->leaf->kind == KIND_TABLE)
        return call_require(call, at->leaf, PRIV(TABLE_FULL_METADATA) | data, error);
    return require_namespace(call, at, swap->id->namespace, kinds[swap->kind].create | data,
                             error) &&
           swap_check_name_free(swap, at, error);
}

static Location *folder_of(const Location *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file->text);

    return location_parse(folder, error);
}

/* The file is read only if the table could claim its folder, so no other table's is ever read. */
static bool read_registered(const Call *call, const Swap *swap, Attempt *attempt,
                            const Location *folder, GError **error)
{
    if (!attempt_check_named_file(attempt, attempt->file.location->text, error))
        return false;

    g_autoptr(DbConn) conn = db_connect(call->service->db, error);
    if (!conn || !claims_check_table(call, conn, attempt->at, folder, CLAIM_NAMED,
                                     &attempt->takeover, error))
        return false;
    g_clear_pointer(&conn, db_release);

    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_add(folders, (void *)folder);
    g_autoptr(Storage) storage = warehouse_storage(attempt->at->warehouse, folders);
    attempt->next = metadata_file_read(storage, swap->kind, &attempt->file, error);
    if (error_is(*error, ERR_CORRUPT))
        error_wrap(error, ERR_BAD_REQUEST, "Cannot register %s", swap->id->name);
    return attempt->next != NULL;
}

static bool check_files_named_in(const Attempt *attempt, GError **error)
{
    g_autoptr(GPtrArray) statistics = statistics_paths(attempt->next);

    for (size_t i = 0; i < metadata_snapshot_count(attempt->next); i++) {
        g_autoptr(json_t) snapshot = metadata_snapshot_at(attempt->next, i);
        if (!attempt_check_snapshot(attempt, snapshot, error))
            return false;
    }
    for (guint i = 0; i < statistics->len; i++)
        if (!attempt_check_named_file(attempt, statistics->pdata[i], error))
            return false;
    return true;
}

/* A metadata file outside the table's folders needs a claim of its own, to be read again. */
static bool claim_external_file(Attempt *attempt, const Location *folder, GError **error)
{
    g_autoptr(GPtrArray) folders = placement_folders(attempt->next, error);
    if (!folders)
        return false;
    if (locations_contain(folders, folder))
        return true;

    /* As in Polaris, a forbidden location is reported ahead of this. */
    for (guint i = 0; i < folders->len; i++)
        if (!attempt_check_named_file(attempt, ((Location *)folders->pdata[i])->text, error))
            return false;
    if (!warehouse_feature(attempt->at->warehouse, ALLOW_EXTERNAL_METADATA_FILE_LOCATION))
        return fail(error, ERR_BAD_REQUEST,
                    "Metadata location %s is not allowed outside of table location %s",
                    attempt->file.location->text, metadata_location(attempt->next));
    g_ptr_array_add(attempt->claims, location_ref(folder));
    return true;
}

static bool prepare_register(Call *call, const Swap *swap, Attempt *attempt, GError **error)
{
    const char *path = NULL;
    if (!authorize_register(call, swap, attempt->at, error) ||
        !member_string(swap->request, "metadata-location", REQUIRED, &path, error))
        return false;

    attempt->registered_as = path;
    attempt->file.location = location_parse_file(path, error);
    g_autoptr(Location) folder =
        attempt->file.location ? folder_of(attempt->file.location, error) : NULL;
    return folder && read_registered(call, swap, attempt, folder, error) &&
           check_files_named_in(attempt, error) && claim_external_file(attempt, folder, error);
}

static TableState *commit_named(Call *call, EntityKind kind, const char *namespace,
                                const json_t *request, SwapPrepare *prepare, GError **error)
{
    const char *name = NULL;
    if (!member_string(request, "name", REQUIRED, &name, error) || !name_check(name, error))
        return NULL;

    g_auto(Identifier) id = { g_strdup(namespace), g_strdup(name) };
    Swap swap = { kind, &id, request, prepare };
    TableState *state = NULL;
    return commit(call, &swap, 1, &state, error) ? state : NULL;
}

TableState *table_create(Call *call, EntityKind kind, const char *namespace, const json_t *request,
                         GError **error)
{
    return commit_named(call, kind, namespace, request, prepare_create, error);
}

TableState *table_register(Call *call, EntityKind kind, const char *namespace,
                           const json_t *request, GError **error)
{
    return commit_named(call, kind, namespace, request, prepare_register, error);
}
