/* libFuzzer's entry points. The seeds are written into the folder that FUZZ_CORPUS names. */
#include <stdint.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const char *corpus = g_getenv("FUZZ_CORPUS");

    if (corpus)
        fuzz_seeds(seeds);
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", corpus, i);
        GBytes *seed = seeds->pdata[i];

        if (!g_file_set_contents(path, g_bytes_get_data(seed, NULL), (gssize)g_bytes_get_size(seed),
                                 NULL))
            g_error("cannot write %s", path);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);

    fuzz_input(input);
    return 0;
}
