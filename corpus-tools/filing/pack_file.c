#include "corpus-tools/filing/pack_file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/format/pack.h"

gboolean cg_pack_check_output(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return TRUE;
    g_autoptr(cg_pack_t) pack = S_ISREG(status.st_mode) ? cg_pack_open(path, NULL) : NULL;
    return pack || cg_fail(error, CG_ERROR_INPUT, "%s exists and is not a pack", path);
}

static gboolean holds_other_modules(const char *path, cg_pattern_t *own_names)
{
    g_autoptr(cg_pack_t) pack = cg_pack_open(path, NULL);
    for (guint64 i = 0; pack && i < cg_pack_count(pack); i++) {
        g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, i, NULL);
        if (!entry || !cg_pattern_matches(own_names, entry->name))
            return TRUE;
    }
    return FALSE;
}

static gboolean fill_pack(const char *path, cg_pack_filler_t fill, gpointer data, GError **error)
{
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(path, CG_PACK_LASTING, error);
    return writer && fill(writer, data, error) && cg_pack_writer_commit(writer, error);
}

gboolean cg_pack_save(const char *path, cg_pattern_t *own_names, cg_pack_filler_t fill,
                      gpointer data, GError **error)
{
    if (holds_other_modules(path, own_names)) {
        cg_note("%s holds other modules, so it is added to", path);
        return fill_pack(path, fill, data, error);
    }
    g_autofree char *draft = g_strdup_printf("%s.%08x", path, g_random_int());
    if (!fill_pack(draft, fill, data, error))
        return FALSE;
    if (g_rename(draft, path) == 0)
        return TRUE;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s: %s", path, g_strerror(errno));
    g_unlink(draft);
    return FALSE;
}
