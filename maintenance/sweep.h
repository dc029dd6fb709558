/* Removes the rows whose time is up, so that the database does not grow without bound. */
#pragma once

#include <stdatomic.h>

#include "db/db.h"

bool sweep_database(Db *db, const atomic_bool *stopping, GError **error);
