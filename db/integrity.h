/* The database's own opinion of its health. */
#pragma once

#include "db/db.h"

/* Fails with ERR_CORRUPT, naming the first fault, if a table is missing or damaged. */
bool db_check_integrity(Db *db, GError **error);
