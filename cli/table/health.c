#include "cli/output.h"
#include "cli/session.h"
#include "cli/table/table.h"

static void print_measures(const json_t *health)
{
    static const struct {
        const char *label;
        const char *key;
        void (*show)(Grid *grid, const json_t *object, const char *key);
    } measures[] = {
        { "Snapshots", "snapshot-count", grid_count },
        { "Metadata size", "metadata-bytes", grid_size },
        { "Manifests", "manifest-count", grid_count },
        { "Partitions", "partition-count", grid_count },
        { "Data files", "data-files", grid_count },
        { "Data size", "data-bytes", grid_size },
        { "Small files", "small-files", grid_count },
        { "Delete files", "delete-files", grid_count },
    };
    g_autoptr(Grid) grid = grid_new("", ">");

    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        grid_text(grid, measures[i].label);
        measures[i].show(grid, health, measures[i].key);
    }
    grid_print(grid);
}

static void print_partitions(const json_t *partitions)
{
    g_autoptr(Grid) grid = grid_new("PARTITION", ">FILES", ">SIZE", ">SMALL", ">DELETE FILES");
    size_t index;
    json_t *partition;

    json_array_foreach (partitions, index, partition) {
        const char *name = json_get_string(partition, "partition");

        grid_text(grid, name && *name ? name : "(unpartitioned)");
        grid_count(grid, partition, "data-files");
        grid_size(grid, partition, "data-bytes");
        grid_count(grid, partition, "small-files");
        grid_count(grid, partition, "delete-files");
    }
    putchar('\n');
    grid_print(grid);
}

static void print_finding(const json_t *finding)
{
    size_t index;
    json_t *cure;

    putchar('\n');
    print_line(stdout, "%s: %s", json_get_string(finding, "severity"),
               json_get_string(finding, "message"));
    json_array_foreach (json_object_get(finding, "cures"), index, cure)
        print_line(stdout, "  %s %s",
                   g_strcmp0(json_get_string(cure, "kind"), "spark") == 0 ? "Spark:" : "Run:  ",
                   json_get_string(cure, "text"));
}

static void print_health(const char *table, const json_t *health)
{
    const json_t *partitions = json_object_get(health, "partitions");
    size_t index;
    json_t *finding;

    print_line(stdout, "%s: %s", table, json_get_string(health, "status"));
    putchar('\n');
    print_measures(health);
    if (json_array_size(partitions) > 0)
        print_partitions(partitions);
    json_array_foreach (json_object_get(health, "findings"), index, finding)
        print_finding(finding);
}

bool table_health(int argc, char **argv, GError **error)
{
    const Usage usage = { "table health", "NS.TABLE",
                          "Finds what slows a table down, and says how to cure it." };
    g_auto(Session) session = { 0 };
    if (!session_open_table(&session, &usage, argc, argv, error))
        return false;

    rest_client_be_patient(session.client);
    return session_print(&session, session_call_table(&session, "GET", "health", NULL, NULL, error),
                         print_health);
}
