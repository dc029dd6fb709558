#include "storage/storage.h"

#include "storage/local.h"

struct Storage {
    const LocalRoots *roots;
    GPtrArray *folders;
};

Storage *storage_new(const LocalRoots *roots, GPtrArray *folders)
{
    Storage *storage = g_new0(Storage, 1);

    storage->roots = roots;
    storage->folders = g_ptr_array_ref(folders);
    return storage;
}

void storage_free(Storage *storage)
{
    g_ptr_array_unref(storage->folders);
    g_free(storage);
}

bool storage_reaches(const Storage *storage, const Location *file)
{
    return locations_contain(storage->folders, file);
}

static bool admit(const Storage *storage, const Location *file, GError **error)
{
    if (!storage_reaches(storage, file))
        return fail(error, ERR_FORBIDDEN, "File %s is outside the table's allowed locations",
                    file->text);
    if (!location_is_local(file))
        return fail(error, ERR_UNSUPPORTED, "Cannot reach %s: %s:// storage is not supported",
                    file->text, file->scheme);
    return true;
}

GBytes *storage_read(const Storage *storage, const Location *file, size_t limit, GError **error)
{
    return admit(storage, file, error) ? local_read(storage->roots, file, limit, error) : NULL;
}

GBytes *storage_read_range(const Storage *storage, const Location *file, uint64_t offset,
                           size_t length, GError **error)
{
    if (!admit(storage, file, error))
        return NULL;
    return local_read_range(storage->roots, file, offset, length, error);
}

bool storage_create(const Storage *storage, const Location *file, GBytes *content, GError **error)
{
    return admit(storage, file, error) && local_create(storage->roots, file, content, error);
}

bool storage_make_parent(const Storage *storage, const Location *file, GError **error)
{
    /* An object store has no folders. */
    return !location_is_local(file) ||
           (admit(storage, file, error) && local_make_parent(storage->roots, file, error));
}

bool storage_delete(const Storage *storage, const Location *file, GError **error)
{
    return admit(storage, file, error) && local_delete(storage->roots, file, error);
}
