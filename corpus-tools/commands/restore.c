/* restore.c - cgcorpus restore: loads an export into an empty state. */
#include <errno.h>

#include "coordinator/lib/store/backup.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static int run(const cg_settings_t *settings, GError **error)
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
    run,
};
