/* backup.c - cgcorpus export and restore: the whole state as one file. */
#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

#include "coordinator/lib/store/backup.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "proto/base/output.h"

static cg_output_kind_t export_output = {"export", CG_PATTERN("\\Acgsweep-export \\d+\\n")};

static gboolean fail_to_write(const char *path, cg_error_t code, GError **error)
{
    return cg_fail(error, code, "cannot write %s: %s", path, g_strerror(errno));
}

static gboolean write_and_close(cg_store_t *store, FILE *out, const char *path, GError **error)
{
    if (!out)
        return fail_to_write(path, CG_ERROR_INPUT, error);
    gboolean written = cg_backup_write(store, out, path, error) &&
                       ((fflush(out) == 0 && (fsync(fileno(out)) == 0 || errno == EINVAL)) ||
                        fail_to_write(path, CG_ERROR_ENVIRONMENT, error));
    fclose(out);
    return written;
}

static const char *volatile draft_to_remove;

static void remove_draft_and_die(int number)
{
    if (draft_to_remove)
        unlink(draft_to_remove);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_draft_on_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (signal(signals[i], remove_draft_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    }
}

/* A failed or interrupted export leaves the previous one in place, and no temporary file. */
static void replace_file(cg_store_t *store, const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    draft_to_remove = draft;
    remove_draft_on_signals();
    int fd = g_mkstemp(draft);
    if (write_and_close(store, fd < 0 ? NULL : fdopen(fd, "wb"), path, error) &&
        g_rename(draft, path) != 0)
        fail_to_write(path, CG_ERROR_ENVIRONMENT, error);
    if (*error && fd >= 0)
        g_unlink(draft);
    draft_to_remove = NULL;
}

static int export_state(const cg_settings_t *settings, GError **error)
{
    const char *path = cg_settings_get(settings, "output");
    if (!path || !*path || *cg_settings_arguments(settings))
        return cg_fail(error, CG_ERROR_USAGE, "usage: cgcorpus export -o FILE");
    g_autoptr(cg_store_t) store = cg_output_check(path, &export_output, error)
                                      ? cg_store_open(settings, CG_STORE_EXISTING, error)
                                      : NULL;
    if (!store)
        return CG_EXIT_USAGE;
    GStatBuf status;
    if (g_str_equal(path, "-"))
        cg_backup_write(store, stdout, "the output", error);
    else if (g_lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        write_and_close(store, fopen(path, "wbe"), path, error);
    else
        replace_file(store, path, error);
    return CG_EXIT_DONE;
}

static const cg_option_t export_options[] = {
    {"output", 'o', "FILE", "Where to write; - is standard output", FALSE, NULL},
    {0},
};

const cg_command_t cg_export_command = {
    "export",
    {"export -o FILE", "Save the whole state, marks included, as one file", CG_STORE_SETTINGS,
     export_options},
    export_state,
};

static int restore_state(const cg_settings_t *settings, GError **error)
{
    if (!cg_expect_arguments(settings, 1, "restore FILE", error))
        return CG_EXIT_USAGE;
    const char *path = cg_settings_arguments(settings)[0];
    FILE *in = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!in)
        return cg_fail(error, CG_ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    const char *name = in == stdin ? "the input" : path;
    g_autoptr(cg_store_t) store = cg_backup_read_header(in, name, error)
                                      ? cg_store_open(settings, CG_STORE_CREATE, error)
                                      : NULL;
    if (store && cg_backup_restore(store, in, name, error))
        cg_note("restored %s; see 'cgcorpus bugs%s'", name, cg_store_flags(store));
    if (in != stdin)
        fclose(in);
    return CG_EXIT_DONE;
}

const cg_command_t cg_restore_command = {
    "restore",
    {"restore FILE", "Load an export into an empty state", CG_STORE_SETTINGS, NULL},
    restore_state,
};
