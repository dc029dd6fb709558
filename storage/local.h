/* The driver for file:// locations. storage.h states the contracts, and checks the scope first. */
#pragma once

#include "storage/local_roots.h"
#include "storage/stored_file.h"

GBytes *local_read(const LocalRoots *roots, const Location *file, size_t limit, GError **error);
GBytes *local_read_range(const LocalRoots *roots, const Location *file, uint64_t offset,
                         size_t length, GError **error);
bool local_create(const LocalRoots *roots, const Location *file, GBytes *content, GError **error);
bool local_make_parent(const LocalRoots *roots, const Location *file, GError **error);
bool local_delete(const LocalRoots *roots, const Location *file, GError **error);
bool local_find_any(const LocalRoots *roots, const Location *folder, bool *found, GError **error);
bool local_list(const LocalRoots *roots, const Location *folder, StoredFileVisitor *visit,
                void *context, GError **error);
