/* A job's JSON: fetching it, following it, and putting it in words. */
#pragma once

#include "cli/session.h"

json_t *job_fetch(Session *session, const char *id, GError **error);

/*
 * Returns the job once it is neither queued nor running. A long one shows its progress on standard
 * error meanwhile.
 */
json_t *job_follow(Session *session, const char *id, GError **error);

/* New strings: its table as NS.TABLE; and what it is doing or why it failed, which may be empty. */
char *job_table_name(const json_t *job);
char *job_remark(const json_t *job);

/* The files that it found, if any, and their counts by kind. Unless `in_full`, only a few paths. */
void job_print_found(const json_t *job, bool in_full);
