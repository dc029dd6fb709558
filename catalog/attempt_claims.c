#include "catalog/attempt_claims.h"

#include "catalog/placement.h"

#define MAX_CLAIMS_PER_TABLE 100

static bool already_claimed(const Attempt *attempt, const Location *location)
{
    return attempt->at->leaf && locations_contain(attempt->at->leaf->claims, location);
}

static bool check_count(const Attempt *attempt, GError **error)
{
    guint held = attempt->at->leaf ? attempt->at->leaf->claims->len : 0;

    return held + attempt->claims->len <= MAX_CLAIMS_PER_TABLE ||
           fail(error, ERR_BAD_REQUEST, "A table may use at most %d locations in its life",
                MAX_CLAIMS_PER_TABLE);
}

bool attempt_check_placement(const Attempt *attempt, const Location *folder, GError **error)
{
    return already_claimed(attempt, folder)
               ? placement_check_allowed(attempt->at->warehouse, folder, error)
               : placement_check(attempt->at, folder, error);
}

bool attempt_claim_file(Attempt *attempt, const char *path, GError **error)
{
    g_autoptr(Location) file = location_parse_file(path, error);
    if (!file)
        return false;
    if (already_claimed(attempt, file) || locations_contain(attempt->claims, file))
        return true;

    Location *folder = location_parent(file, error);
    if (folder)
        g_ptr_array_add(attempt->claims, folder);
    return folder && check_count(attempt, error);
}

bool attempt_claim_snapshot(Attempt *attempt, const json_t *snapshot, GError **error)
{
    const char *list = json_get_string(snapshot, "manifest-list");
    size_t index;
    json_t *manifest;

    /* Format version 1 may name the manifests in place of a list. */
    json_array_foreach (json_object_get(snapshot, "manifests"), index, manifest)
        if (json_is_string(manifest) &&
            !attempt_claim_file(attempt, json_string_value(manifest), error))
            return false;
    return !list || attempt_claim_file(attempt, list, error);
}

bool attempt_list_claims(Attempt *attempt, GError **error)
{
    g_autoptr(GPtrArray) folders = placement_folders(attempt->next, error);
    if (!folders)
        return false;

    g_ptr_array_extend_and_steal(folders, g_steal_pointer(&attempt->claims));
    attempt->claims = locations_new();
    for (guint i = 0; i < folders->len; i++) {
        const Location *folder = folders->pdata[i];

        if (locations_contain(attempt->claims, folder))
            continue;
        if (!attempt_check_placement(attempt, folder, error))
            return false;
        if (!already_claimed(attempt, folder))
            g_ptr_array_add(attempt->claims, location_ref(folder));
    }
    return check_count(attempt, error);
}

bool attempt_check_claims(const Call *call, DbConn *conn, Swap *swap, Attempt *attempt,
                          GError **error)
{
    for (guint i = 0; i < attempt->claims->len; i++) {
        /* The table's location comes first, and is the only one that the server can choose. */
        ClaimOrigin origin = i == 0 ? attempt->origin : CLAIM_NAMED;

        if (!claims_check_table(call, conn, attempt->at, attempt->claims->pdata[i], origin,
                                &attempt->takeover, error)) {
            swap->default_taken |= origin == CLAIM_DEFAULT;
            return false;
        }
    }
    return true;
}
