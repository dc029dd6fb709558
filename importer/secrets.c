#include "importer/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/random.h"

#define SECRET_DIGITS 32

struct Secrets {
    char *path;
    char *target;
    json_t *entries; /* by principal */
    bool torn;       /* the last line has no end */
};

Secrets *secrets_open(const char *path, const char *target, GError **error)
{
    g_autofree char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_get_contents(path, &text, NULL, error)) {
        error_wrap(error, ERR_IO, "the secrets file");
        return NULL;
    }

    Secrets *secrets = g_new(Secrets, 1);
    *secrets = (Secrets){ g_strdup(path), g_strdup(target), json_object(),
                          text && *text && !g_str_has_suffix(text, "\n") };

    /* A line that a crash cut short held a secret that was never used. */
    for (const char *line = text; line && *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        g_autoptr(json_t) entry = json_parse(line, length, NULL);

        if (g_strcmp0(json_get_string(entry, "target"), target) == 0)
            json_object_set(secrets->entries, json_get_string(entry, "principal"), entry);
        line += length;
    }
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    g_free(secrets->path);
    g_free(secrets->target);
    json_decref(secrets->entries);
    g_free(secrets);
}

const char *secrets_find(const Secrets *secrets, const char *principal, const char *client_id)
{
    const json_t *entry = json_object_get(secrets->entries, principal);

    return g_strcmp0(json_get_string(entry, "client-id"), client_id) == 0
               ? json_get_string(entry, "client-secret")
               : NULL;
}

void secrets_forget(Secrets *secrets, const char *principal)
{
    json_object_del(secrets->entries, principal);
}

static bool fail_writing(const char *path, GError **error)
{
    return fail(error, ERR_IO, "cannot write %s: %s", path, g_strerror(errno));
}

static bool write_line(const Secrets *secrets, int fd, const char *line, GError **error)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return fail_writing(secrets->path, error);
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 077)
        return fail(error, ERR_IO, "%s must be a file of your own with mode 0600", secrets->path);
    return (dprintf(fd, "%s%s\n", secrets->torn ? "\n" : "", line) > 0 && fsync(fd) == 0) ||
           fail_writing(secrets->path, error);
}

static bool sync_folder(const char *folder, GError **error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = (fd >= 0 && fsync(fd) == 0) || fail_writing(folder, error);

    if (fd >= 0)
        close(fd);
    return synced;
}

static bool append(Secrets *secrets, const json_t *entry, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(secrets->path);
    g_autofree char *line = json_text(entry);
    int fd = g_mkdir_with_parents(folder, 0700) == 0
                 ? open(secrets->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)
                 : -1;
    if (fd < 0)
        return fail_writing(secrets->path, error);

    bool written = write_line(secrets, fd, line, error);
    close(fd);
    secrets->torn = !written;
    return written && sync_folder(folder, error);
}

const char *secrets_provide(Secrets *secrets, const char *principal, const char *client_id,
                            GError **error)
{
    if (!secrets_find(secrets, principal, client_id)) {
        g_autofree char *secret = random_hex(SECRET_DIGITS);
        g_autoptr(json_t) entry =
            json_pack("{ss ss ss ss}", "principal", principal, "client-id", client_id,
                      "client-secret", secret, "target", secrets->target);

        if (!append(secrets, entry, error))
            return NULL;
        json_object_set(secrets->entries, principal, entry);
    }
    return secrets_find(secrets, principal, client_id);
}
