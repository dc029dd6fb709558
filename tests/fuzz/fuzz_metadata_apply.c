/* Requests that create and change tables and views. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/history.h"

bool fuzz_input(GBytes *input)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    return history_play(input, documents);
}

void fuzz_seeds(GPtrArray *seeds)
{
    history_seeds(seeds);
}
