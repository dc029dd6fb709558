/* The schema and its version. Nothing outside db/ includes this. */
#pragma once

#include "db/driver.h"

/* Brings the schema up to date, under the structure lock. */
bool db_migrate(Db *db, const Driver *driver, GError **error);

/* A new list of the schema's tables, each after those that it refers to. */
GStrv db_table_names(void);

/* The schema version that this program needs, and whether the database has it. */
int64_t db_schema_version(void);
bool db_check_version(Db *db, GError **error);
