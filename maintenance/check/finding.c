#include "maintenance/check/finding.h"

void finding_ok(const Findings *findings, const char *check, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    findings->take(&(Finding){ check, findings->realm, findings->catalog, message },
                   findings->data);
}

void finding_failed(const Findings *findings, const char *check, const GError *error,
                    const char *cure)
{
    findings->take(&(Finding){ check, findings->realm, findings->catalog, error->message, cure },
                   findings->data);
}
