/* restore.c - cgcorpus restore: loads an export into an empty state. */
#include <errno.h>

#include "coordinator/lib/store/backup.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static void restore(const cg_settings_t *settings, FILE *in, const char *name, GError **error)
{
    if (!cg_backup_read_header(in, name, error))
        return;
    g_autoptr(cg_store_t) store = cg_store_open(settings, CG_STORE_CREATE, error);
    if (store && cg_backup_restore(store, in, name, error))
        cg_note("restored %s; see 'cgcorpus bugs%s'", name, cg_store_flags(store));
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *const *paths = cg_settings_arguments(settings);
    if (!cg_expect_arguments(settings, 1, "restore FILE", error))
        return CG_EXIT_USAGE;
    if (g_str_equal(paths[0], "-")) {
        restore(settings, stdin, "the input", error);
        return CG_EXIT_DONE;
    }
    FILE *in = fopen(paths[0], "rbe");
    if (!in)
        return cg_fail(error, CG_ERROR_INPUT, "cannot read %s: %s", paths[0], g_strerror(errno));
    restore(settings, in, paths[0], error);
    fclose(in);
    return CG_EXIT_DONE;
}

const cg_command_t cg_restore_command = {
    "restore",
    {"restore FILE", "Load an export into an empty state", CG_STORE_SETTINGS, NULL},
    run,
};
