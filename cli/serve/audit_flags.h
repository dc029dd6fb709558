/* The flags of `kochab serve` for the audit trail and its webhook. */
#pragma once

#include "maintenance/audit/workers.h"

typedef struct {
    char *retention_text;
    char *limit_text;
    char *webhook;
    char *webhook_secret;
    AuditRetention retention; /* set by audit_flags_check() */
} AuditFlags;

void audit_flags_clear(AuditFlags *flags);

/* A new table of flags, for Usage, that writes into `flags`. */
GOptionEntry *audit_flags(AuditFlags *flags);

/* After flags_parse(). Fails with ERR_USAGE. */
bool audit_flags_check(AuditFlags *flags, GError **error);

/* Call it before serving. A webhook's secret that was not given is written to `data_dir`. */
AuditWorkers *audit_flags_start(const AuditFlags *flags, const Service *service,
                                const char *data_dir, GError **error);
