/* Checks an installation from its database, with this process's own rights and keys. */
#pragma once

#include "db/db.h"
#include "maintenance/check/finding.h"

/*
 * Checks the database and every catalog of every realm. Servers may be running meanwhile.
 * `file_roots`, which may be NULL, are the folders that they are told to allow.
 */
void check_all(Db *db, char *const *file_roots, const Findings *findings);

/* Reports that the database cannot be used, with the cure for this error. */
void check_report_database(const Findings *findings, const GError *error);
