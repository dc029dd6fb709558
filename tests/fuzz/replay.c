/*
 * Runs a target without libFuzzer. Each seed must be accepted, or fuzzing would start from nothing,
 * and its truncations are tried too.
 */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"

#define CUTS_OF_EACH_SEED 200

int main(void)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    fuzz_seeds(seeds);
    for (guint i = 0; i < seeds->len; i++) {
        size_t size = g_bytes_get_size(seeds->pdata[i]);

        if (!fuzz_input(seeds->pdata[i])) {
            fprintf(stderr, "seed %u is refused\n", i);
            return 1;
        }
        for (size_t kept = 0; kept < size; kept += size / CUTS_OF_EACH_SEED + 1) {
            g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(seeds->pdata[i], NULL), kept);
            fuzz_input(cut);
        }
    }
    return seeds->len > 0 ? 0 : 1;
}
