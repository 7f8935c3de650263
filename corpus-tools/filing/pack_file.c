#include "corpus-tools/filing/pack_file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/format/pack.h"

gboolean cg_pack_may_replace(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return TRUE;
    g_autoptr(cg_pack_t) pack = S_ISREG(status.st_mode) ? cg_pack_open(path, NULL) : NULL;
    return pack || cg_fail(error, CG_ERROR_INPUT, "%s exists and is not a pack", path);
}

gboolean cg_pack_replace(const char *path, cg_pack_filler_t fill, gpointer data, GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%08x", path, g_random_int());
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(draft, CG_PACK_LASTING, error);
    if (!writer || !fill(writer, data, error) || !cg_pack_writer_commit(writer, error))
        return FALSE;
    if (g_rename(draft, path) == 0)
        return TRUE;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s: %s", path, g_strerror(errno));
    g_unlink(draft);
    return FALSE;
}
