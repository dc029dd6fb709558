#include "importer/pointer.h"

#include "base/digest.h"

/* As many as the server lets one table claim. */
#define MAX_FOLDERS 100

/* A log's paths would be most of what an import keeps in memory. */
static uint64_t digest_of(const Location *file)
{
    g_autofree char *hex = sha256_hex(file->text, strlen(file->text));

    hex[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(hex, NULL, 16);
}

static void read_log(Pointer *pointer, const json_t *metadata)
{
    size_t index;
    json_t *entry;

    json_array_foreach (json_object_get(metadata, "metadata-log"), index, entry) {
        g_autoptr(Location) file =
            location_parse_file(json_get_string(entry, "metadata-file") ?: "", NULL);

        if (file)
            g_array_append_vals(pointer->earlier, &(uint64_t){ digest_of(file) }, 1);
    }
}

/* Takes `folder`, which is NULL if it could not be parsed. */
static bool add_folder(Pointer *pointer, Location *folder, GError **error)
{
    g_autoptr(Location) owned = folder;

    if (!folder || locations_contain(pointer->folders, folder))
        return folder != NULL;
    if (pointer->folders->len == MAX_FOLDERS)
        return fail(error, ERR_BAD_REQUEST, "its files lie in more than %d folders", MAX_FOLDERS);
    g_ptr_array_add(pointer->folders, g_steal_pointer(&owned));
    return true;
}

static bool add_declared_folders(Pointer *pointer, const json_t *metadata, GError **error)
{
    const json_t *properties = json_object_get(metadata, "properties");
    const char *texts[] = { NULL, json_get_string(properties, "write.data.path"),
                            json_get_string(properties, "write.metadata.path") };
    if (!member_string(metadata, "location", REQUIRED, &texts[0], error))
        return false;

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i] && !add_folder(pointer, location_parse(texts[i], error), error))
            return false;
    pointer->outside = !locations_contain(pointer->folders, pointer->file);
    return add_folder(pointer, location_parent(pointer->file, error), error);
}

/* A table that has been moved still has files where it was. */
static bool add_folders_of(Pointer *pointer, const json_t *entries, const char *member,
                           GError **error)
{
    size_t index;
    json_t *entry;

    json_array_foreach (entries, index, entry) {
        const char *text = json_get_string(entry, member);
        g_autoptr(Location) file = text ? location_parse_file(text, error) : NULL;

        if (text && (!file || !add_folder(pointer, location_parent(file, error), error)))
            return false;
    }
    return true;
}

Pointer *pointer_new(const char *text, const json_t *metadata, GError **error)
{
    static const struct {
        const char *list;
        const char *member;
    } named_files[] = {
        { "snapshots", "manifest-list" },
        { "statistics", "statistics-path" },
        { "partition-statistics", "statistics-path" },
    };
    g_autoptr(Pointer) pointer = g_new0(Pointer, 1);

    pointer->text = g_strdup(text);
    pointer->uuid =
        g_strdup(json_get_string(metadata, "table-uuid") ?: json_get_string(metadata, "view-uuid"));
    pointer->folders = locations_new();
    pointer->earlier = g_array_new(false, false, sizeof(uint64_t));
    pointer->file = location_parse_file(text, error);
    if (!pointer->file || !add_declared_folders(pointer, metadata, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(named_files); i++)
        if (!add_folders_of(pointer, json_object_get(metadata, named_files[i].list),
                            named_files[i].member, error))
            return NULL;
    read_log(pointer, metadata);
    return g_steal_pointer(&pointer);
}

void pointer_free(Pointer *pointer)
{
    g_free(pointer->text);
    g_clear_pointer(&pointer->file, location_unref);
    g_free(pointer->uuid);
    g_ptr_array_unref(pointer->folders);
    g_array_unref(pointer->earlier);
    g_free(pointer);
}

bool pointer_equal(const Pointer *a, const Pointer *b)
{
    return g_str_equal(a->file->text, b->file->text);
}

bool pointer_follows(const Pointer *later, const Pointer *earlier)
{
    uint64_t digest = digest_of(earlier->file);

    for (guint i = 0; i < later->earlier->len; i++)
        if (g_array_index(later->earlier, uint64_t, i) == digest)
            return true;
    return false;
}
