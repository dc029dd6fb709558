/* The URL of PostgreSQL's JDBC driver, as libpq spells it. */
#pragma once

#include "base/error.h"

/*
 * A new postgresql:// URL. `user` and `password` may be NULL; as in the driver, those in the URL
 * win. Fails with ERR_USAGE for another database, or a parameter that libpq has no equal of.
 * Errors quote no value.
 */
char *jdbc_url_to_libpq(const char *url, const char *user, const char *password, GError **error);
