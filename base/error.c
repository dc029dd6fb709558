#include "base/error.h"

GQuark kochab_error_quark(void)
{
    return g_quark_from_static_string("kochab-error");
}

bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, KOCHAB_ERROR, code);
}

bool error_wrap(GError **error, ErrorCode code, const char *prefix_format, ...)
{
    if (!error || !*error)
        return false;

    va_list args;
    va_start(args, prefix_format);
    g_autofree char *prefix = g_strdup_vprintf(prefix_format, args);
    va_end(args);

    g_autoptr(GError) cause = g_steal_pointer(error);
    return fail(error, code, "%s: %s", prefix, cause->message);
}
