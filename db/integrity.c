#include "db/integrity.h"

#include "db/driver.h"
#include "db/migrations.h"
#include "db/tables.h"

bool db_check_integrity(Db *db, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(db, error);
    g_autoptr(GPtrArray) tables = conn ? db_tables_read(conn, db_schema_version(), error) : NULL;
    g_autoptr(DbRows) damage = tables ? db_query(conn, error, db_driver(conn)->list_damage) : NULL;

    return damage &&
           (db_row_count(damage) == 0 ||
            fail(error, ERR_CORRUPT, "The database is damaged: %s", db_get_text(damage, 0, 0)));
}
