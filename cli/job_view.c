#include "cli/job_view.h"

#include "base/clock.h"
#include "base/dotted.h"
#include "base/human.h"
#include "cli/output.h"

#define MIN_POLL_MS 10
#define MAX_POLL_MS 500
#define PROGRESS_MS (2 * SECOND_MS)
#define FEW_FILES 20

json_t *job_fetch(Session *session, const char *id, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    g_autofree char *path = g_strconcat("jobs/", escaped, NULL);

    return session_call(session, "GET", path, NULL, NULL, error);
}

char *job_table_name(const json_t *job)
{
    return dotted_format(json_object_get(job, "namespace"), json_get_string(job, "table"));
}

char *job_remark(const json_t *job)
{
    const json_t *progress = json_object_get(job, "progress");
    const char *step = json_get_string(progress, "step");

    if (step) {
        g_autofree char *count = count_format(json_get_int(progress, "files"));
        return g_strdup_printf("%s, %s files so far", step, count);
    }
    if (g_strcmp0(json_get_string(job, "state"), "waiting") == 0) {
        g_autofree char *due = time_format(json_get_int(job, "due-ms"));
        return g_strconcat("deletes at ", due, NULL);
    }
    return g_strdup(json_get_string(job, "error") ?: json_get_string(job, "note") ?: "");
}

static bool is_under_way(const json_t *job)
{
    const char *state = json_get_string(job, "state");

    return g_strcmp0(state, "queued") == 0 || g_strcmp0(state, "running") == 0;
}

json_t *job_follow(Session *session, const char *id, GError **error)
{
    int64_t began = clock_now_ms(), shown = began;

    for (;;) {
        g_autoptr(json_t) job = job_fetch(session, id, error);
        int64_t now = clock_now_ms();

        if (!job)
            g_prefix_error(error, "job %s goes on, but cannot be followed; see kochab jobs: ", id);
        if (!job || !is_under_way(job))
            return g_steal_pointer(&job);
        if (now - shown >= PROGRESS_MS) {
            g_autofree char *remark = job_remark(job);

            print_line(stderr, "Job %s is %s%s%s", id, json_get_string(job, "state"),
                       *remark ? ": " : "", remark);
            shown = now;
        }
        /* The end is noticed within a small part of the time that the job took. */
        g_usleep((gulong)CLAMP((now - began) / 20, MIN_POLL_MS, MAX_POLL_MS) * 1000);
    }
}

static void print_files(const json_t *files, size_t most, int64_t total)
{
    g_autoptr(Grid) grid = grid_new("KIND", ">SIZE", "PATH");
    size_t count = MIN(json_array_size(files), most);

    for (size_t i = 0; i < count; i++) {
        const json_t *file = json_array_get(files, i);

        grid_text(grid, json_get_string(file, "kind"));
        grid_size(grid, file, "bytes");
        grid_text(grid, json_get_string(file, "path"));
    }
    grid_print(grid);
    if (total > (int64_t)count) {
        g_autofree char *rest = count_format(total - (int64_t)count);
        print_line(stdout, "... and %s more", rest);
    }
}

static void add_counts(Grid *grid, const char *name, const json_t *counts)
{
    grid_text(grid, name);
    grid_count(grid, counts, "files");
    grid_size(grid, counts, "bytes");
}

void job_print_found(const json_t *job, bool in_full)
{
    const json_t *found = json_object_get(job, "found");
    int64_t total = json_get_int(found, "files");
    if (total == 0)
        return;

    g_autoptr(Grid) grid = grid_new("KIND", ">FILES", ">SIZE");
    const char *kind;
    json_t *counts;
    json_object_foreach (json_object_get(found, "kinds"), kind, counts)
        add_counts(grid, kind, counts);
    add_counts(grid, "total", found);

    putchar('\n');
    print_files(json_object_get(job, "files"), in_full ? SIZE_MAX : FEW_FILES, total);
    putchar('\n');
    grid_print(grid);
}
