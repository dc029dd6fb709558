#include "storage/storage.h"

#include "storage/local.h"
#include "storage/s3/objects.h"

struct Storage {
    const LocalRoots *roots;
    S3Store *s3;
    GPtrArray *folders;
    bool unbounded; /* a flag of its own, so that a missing array cannot open everything */
};

Storage *storage_new_for_client(const S3Store *s3)
{
    Storage *storage = g_new0(Storage, 1);

    storage->s3 = s3 ? s3_store_ref(s3) : NULL;
    storage->unbounded = true;
    return storage;
}

Storage *storage_new(const LocalRoots *roots, const S3Store *s3, GPtrArray *folders)
{
    Storage *storage = g_new0(Storage, 1);

    storage->roots = roots;
    storage->s3 = s3 ? s3_store_ref(s3) : NULL;
    storage->folders = g_ptr_array_ref(folders);
    return storage;
}

void storage_free(Storage *storage)
{
    g_clear_pointer(&storage->s3, s3_store_unref);
    g_clear_pointer(&storage->folders, g_ptr_array_unref);
    g_free(storage);
}

bool storage_reaches(const Storage *storage, const Location *file)
{
    return storage->unbounded || locations_contain(storage->folders, file);
}

static bool admit(const Storage *storage, const Location *file, GError **error)
{
    if (!storage_reaches(storage, file))
        return fail(error, ERR_FORBIDDEN, "File %s is outside the table's allowed locations",
                    file->text);
    if (!location_is_local(file) && !(storage->s3 && location_is_s3(file)))
        return fail(error, ERR_UNSUPPORTED,
                    "Cannot reach %s: %s:// storage is not supported for this table", file->text,
                    file->scheme);
    return true;
}

GBytes *storage_read(const Storage *storage, const Location *file, size_t limit, GError **error)
{
    if (!admit(storage, file, error))
        return NULL;
    return location_is_local(file) ? local_read(storage->roots, file, limit, error)
                                   : s3_read(storage->s3, file, limit, error);
}

GBytes *storage_read_range(const Storage *storage, const Location *file, uint64_t offset,
                           size_t length, GError **error)
{
    if (!admit(storage, file, error))
        return NULL;
    return location_is_local(file) ? local_read_range(storage->roots, file, offset, length, error)
                                   : s3_read_range(storage->s3, file, offset, length, error);
}

bool storage_create(const Storage *storage, const Location *file, GBytes *content,
                    const char *sha256, GError **error)
{
    if (!admit(storage, file, error))
        return false;
    return location_is_local(file) ? local_create(storage->roots, file, content, error)
                                   : s3_create(storage->s3, file, content, sha256, error);
}

bool storage_make_parent(const Storage *storage, const Location *file, GError **error)
{
    /* An object store has no folders. */
    return !location_is_local(file) ||
           (admit(storage, file, error) && local_make_parent(storage->roots, file, error));
}

bool storage_delete(const Storage *storage, const Location *file, GError **error)
{
    if (!admit(storage, file, error))
        return false;
    return location_is_local(file) ? local_delete(storage->roots, file, error)
                                   : s3_delete(storage->s3, file, error);
}

bool storage_delete_all(const Storage *storage, const GPtrArray *files, GError **error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();

    for (guint i = 0; i < files->len; i++) {
        Location *file = files->pdata[i];

        if (!admit(storage, file, error))
            return false;
        if (!location_is_local(file))
            g_ptr_array_add(objects, file);
        else if (!local_delete(storage->roots, file, error))
            return false;
    }
    return s3_delete_all(storage->s3, objects, error);
}

static bool note_and_stop(const S3Object *object, void *found, GError **error)
{
    /* A key that ends in a slash only marks a folder. */
    *(bool *)found = !g_str_has_suffix(object->key, "/");
    return !*(bool *)found;
}

bool storage_find_any(const Storage *storage, const Location *folder, bool *found, GError **error)
{
    *found = false;
    if (!admit(storage, folder, error))
        return false;
    if (location_is_local(folder))
        return local_find_any(storage->roots, folder, found, error);
    return s3_list(storage->s3, folder, note_and_stop, found, error) || *found;
}

typedef struct {
    const Location *folder;
    StoredFileVisitor *visit;
    void *context;
} Listing;

static bool visit_object(const S3Object *object, void *context, GError **error)
{
    const Listing *listing = context;
    g_autofree char *text =
        g_strconcat("s3://", listing->folder->authority, "/", object->key, NULL);
    g_autoptr(Location) file = location_parse_file(text, NULL);

    /* A folder's marker would lose its slash, and so stand for another key. */
    if (!file || !g_str_equal(file->text, text) || !location_contains(listing->folder, file) ||
        location_contains(file, listing->folder))
        return true;
    return listing->visit(&(StoredFile){ file, object->size, object->modified_ms },
                          listing->context, error);
}

bool storage_list(const Storage *storage, const Location *folder, StoredFileVisitor *visit,
                  void *context, GError **error)
{
    if (!admit(storage, folder, error))
        return false;
    if (location_is_local(folder))
        return local_list(storage->roots, folder, visit, context, error);
    return s3_list(storage->s3, folder, visit_object, &(Listing){ folder, visit, context }, error);
}
