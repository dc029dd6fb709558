#include "tests/fuzz/fuzz.h"

#include "iceberg/wire.h"

void seed_texts(GPtrArray *seeds, const char *const *texts)
{
    for (; *texts; texts++)
        g_ptr_array_add(seeds, g_bytes_new_static(*texts, strlen(*texts)));
}

GBytes *seed_file(const char *path)
{
    char *data = NULL;
    size_t size = 0;

    if (!g_file_get_contents(path, &data, &size, NULL))
        g_error("cannot read %s", path);
    return g_bytes_new_take(data, size);
}

char *input_text(GBytes *input)
{
    Cursor bytes = cursor_over_bytes(input);

    return g_strndup(bytes.at, bytes.left);
}

void expect_file_error(const GError *error)
{
    if (!error_is(error, ERR_CORRUPT) && !error_is(error, ERR_UNSUPPORTED) &&
        !error_is(error, ERR_TOO_LARGE))
        g_error("wrong error: %s", error ? error->message : "none was set");
}
