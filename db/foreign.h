/* One query on a database that is not ours. Nothing in it is created, changed or migrated. */
#pragma once

#include "base/error.h"
#include "db/rows.h"

/* ERR_UNAVAILABLE if it cannot be opened, ERR_DATABASE if the query fails. None quotes the URL. */
DbRows *db_read_foreign_sqlite(const char *path, const char *sql, GError **error);
DbRows *db_read_foreign_postgres(const char *url, const char *sql, GError **error);
