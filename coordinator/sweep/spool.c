#include "coordinator/sweep/spool.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/files.h"

char *cg_spool_name(const char *state)
{
    g_autofree char *prefix = g_strdup_printf("spool-%s-", g_get_host_name());
    g_autoptr(GDir) folder = g_dir_open(state, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        guint64 pid;
        g_autofree char *path = g_build_filename(state, name, NULL);
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, G_MAXINT, &pid, NULL) &&
            kill((pid_t)pid, 0) != 0 && errno == ESRCH)
            cg_remove_tree(path);
    }
    char *spool = g_strdup_printf("%s/%s%d", state, prefix, getpid());
    /* A failure is reported by the first rank that needs the spool, and many sweeps never do. */
    g_mkdir_with_parents(spool, 0700);
    return spool;
}

void cg_spool_remove(const char *spool)
{
    g_autofree char *state = g_path_get_dirname(spool);
    if (cg_remove_tree(spool))
        rmdir(state);
}
