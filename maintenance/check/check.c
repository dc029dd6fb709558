#include "maintenance/check/check.h"

#include "db/integrity.h"
#include "maintenance/check/pointers.h"
#include "maintenance/check/storage.h"

void check_report_database(const Findings *findings, const GError *error)
{
    bool unreached = error_is(error, ERR_NOT_FOUND) || error_is(error, ERR_UNAVAILABLE);

    finding_failed(findings, "database", error,
                   unreached ? "Give the server's own --data-dir or --database, run as a user who "
                               "may open it, and see that PostgreSQL is up. If a SQLite file is "
                               "ruined, run \"kochab restore\" into a new directory."
                             : "Use the Kochab that serves this database. If it is damaged, stop "
                               "the servers and run \"kochab restore\" into an empty one.");
}

/* Each catalog gets a service of its own, which reaches just that catalog's local folders. */
static bool check_catalog(Db *db, Entity *catalog, const Findings *findings, GError **error)
{
    g_autoptr(LocalRoots) roots = local_roots_new();
    g_autoptr(Service) service = service_new(&(ServiceSettings){ 0 }, db, roots);
    g_autoptr(Warehouse) warehouse = warehouse_new(service, catalog, error);

    return warehouse && (!check_storage(warehouse, roots, findings) ||
                         check_pointers(warehouse, findings, error));
}

static DbRows *list_catalogs(Db *db, GError **error)
{
    g_autoptr(DbConn) conn = db_connect(db, error);
    if (!conn)
        return NULL;

    return db_query(
        conn, error,
        "SELECT r.name, " ENTITY_COLUMNS(
            "c") " FROM realm r JOIN entity c"
                 " ON c.parent_id = r.id AND c.name_class = 'catalog' ORDER BY r.name, c.name");
}

void check_all(Db *db, const Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbRows) catalogs = db_check_integrity(db, &error) ? list_catalogs(db, &error) : NULL;
    if (!catalogs) {
        check_report_database(findings, error);
        return;
    }

    finding_ok(findings, "database", "no damage found");
    for (size_t row = 0; row < db_row_count(catalogs); row++) {
        Findings here = *findings;
        Entity *catalog = NULL;

        here.realm = db_get_text(catalogs, row, 0);
        if (entity_from_row(catalogs, row, 1, &catalog, &error)) {
            g_autofree char *name = g_strdup(catalog->name);

            here.catalog = name;
            check_catalog(db, catalog, &here, &error);
        }
        if (error)
            check_report_database(findings, error);
        g_clear_error(&error);
    }
}
