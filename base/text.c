#include "base/text.h"

#include <glib.h>

bool text_is_true(const char *text)
{
    return text && g_ascii_strcasecmp(text, "true") == 0;
}

int text_compare(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}
