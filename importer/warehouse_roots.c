#include "importer/warehouse_roots.h"

GPtrArray *item_folders(const Item *item)
{
    if (item->pointer)
        return g_ptr_array_ref(item->pointer->folders);

    const char *text = item->at.kind == ITEM_NAMESPACE
                           ? json_get_string(json_object_get(item->body, "properties"), "location")
                           : json_get_string(item->body, "base-location");
    Location *folder = text ? location_parse(text, NULL) : NULL;
    GPtrArray *folders = locations_new();
    if (folder)
        g_ptr_array_add(folders, folder);
    return folders;
}

/* Never the whole file system. */
static Location *parse_root(const char *text, size_t length)
{
    g_autofree char *start = g_strndup(text, length);
    g_autoptr(Location) root = location_parse(start, NULL);

    return root && (*root->path || !location_is_local(root)) ? g_steal_pointer(&root) : NULL;
}

static Location *root_above(const Location *folder)
{
    return parse_root(folder->text, (size_t)(strrchr(folder->text, '/') - folder->text));
}

/* Namespace a.b has its folder at ROOT/a/b or ROOT/a.b, and in Hive's manner with ".db" added. */
static Location *root_of_namespace(const Location *folder, const json_t *namespace)
{
    static const char *const separators[] = { "/", "." };
    static const char *const endings[] = { "", ".db" };

    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        g_autofree char *joined = namespace_join(namespace, separators[i]);

        for (size_t j = 0; j < G_N_ELEMENTS(endings); j++) {
            g_autofree char *suffix = g_strconcat("/", joined, endings[j], NULL);

            if (g_str_has_suffix(folder->text, suffix))
                return parse_root(folder->text, strlen(folder->text) - strlen(suffix));
        }
    }
    return NULL;
}

/* NULL unless the item's folder follows one of the usual layouts. */
static Location *root_of(const Item *item, const Location *folder)
{
    g_autoptr(Location) namespace =
        item->at.kind == ITEM_NAMESPACE ? location_ref(folder) : root_above(folder);

    return namespace ? root_of_namespace(namespace, item->at.namespace) : NULL;
}

/* With the slash lowest, all that lies in a folder comes right after it. */
static int compare_folders(const void *left, const void *right)
{
    const char *a = (*(Location *const *)left)->text;
    const char *b = (*(Location *const *)right)->text;

    while (*a && *a == *b)
        a++, b++;
    return (*a == '/' ? 1 : (guchar)*a) - (*b == '/' ? 1 : (guchar)*b);
}

static GPtrArray *outermost(const GPtrArray *unsorted)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    GPtrArray *kept = locations_new();

    g_ptr_array_extend(folders, (GPtrArray *)unsorted, NULL, NULL);
    g_ptr_array_sort(folders, compare_folders);
    for (guint i = 0; i < folders->len; i++)
        if (kept->len == 0 || !location_contains(kept->pdata[kept->len - 1], folders->pdata[i]))
            g_ptr_array_add(kept, location_ref(folders->pdata[i]));
    return kept;
}

static Location *commonest(GPtrArray *folders)
{
    guint best = 0;
    guint best_run = 0;
    guint run = 0;

    g_ptr_array_sort(folders, compare_folders);
    for (guint i = 0; i < folders->len; i++) {
        run =
            i > 0 && compare_folders(&folders->pdata[i - 1], &folders->pdata[i]) == 0 ? run + 1 : 1;
        if (run > best_run) {
            best = i;
            best_run = run;
        }
    }
    return best_run ? location_ref(folders->pdata[best]) : NULL;
}

/* `parents` gets what would have to do for a root, if no table followed a layout. */
static void collect(const Item *item, GPtrArray *all, GPtrArray *roots, GPtrArray *parents)
{
    g_autoptr(GPtrArray) folders = item_folders(item);
    if (item->action == ACTION_SKIP || folders->len == 0)
        return;

    for (guint i = 0; i < folders->len; i++)
        g_ptr_array_add(all, location_ref(folders->pdata[i]));

    Location *root = root_of(item, folders->pdata[0]);
    if (root) {
        g_ptr_array_add(roots, root);
        g_ptr_array_add(all, location_ref(root));
    } else {
        g_ptr_array_add(parents, root_above(folders->pdata[0]) ?: location_ref(folders->pdata[0]));
    }
}

GPtrArray *warehouse_roots(const GPtrArray *contents)
{
    g_autoptr(GPtrArray) all = locations_new();
    g_autoptr(GPtrArray) roots = locations_new();
    g_autoptr(GPtrArray) parents = locations_new();
    for (guint i = 0; i < contents->len; i++)
        collect(contents->pdata[i], all, roots, parents);

    GPtrArray *result = locations_new();
    Location *base = commonest(roots->len ? roots : parents);
    if (!base)
        return result;
    g_ptr_array_add(all, base);

    g_autoptr(GPtrArray) outer = outermost(all);
    for (guint i = 0; i < outer->len; i++) {
        const Location *folder = outer->pdata[i];

        if (g_str_equal(folder->scheme, base->scheme))
            g_ptr_array_insert(result, location_contains(folder, base) ? 0 : -1,
                               location_ref(folder));
    }
    return result;
}

bool warehouse_has_overlap(const GPtrArray *contents)
{
    g_autoptr(GPtrArray) all = locations_new();

    for (guint i = 0; i < contents->len; i++) {
        const Item *item = contents->pdata[i];

        if (item->pointer && item->action != ACTION_SKIP)
            g_ptr_array_extend_and_steal(all, outermost(item->pointer->folders));
    }

    g_autoptr(GPtrArray) outer = outermost(all);
    return outer->len < all->len;
}
