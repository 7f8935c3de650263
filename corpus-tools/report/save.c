#include "corpus-tools/report/save.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "proto/base/error.h"

gboolean cg_fail_to_write(const char *path, GError **error)
{
    gboolean is_full = errno == ENOSPC || errno == EDQUOT || errno == EIO;
    return cg_fail(error, is_full ? CG_ERROR_ENVIRONMENT : CG_ERROR_INPUT, "cannot write %s: %s",
                   path, g_strerror(errno));
}

/* For a device, a pipe or a link, which an atomic replacement would destroy. */
static gboolean write_in_place(const char *path, const void *bytes, size_t size, GError **error)
{
    FILE *out = fopen(path, "we");
    gboolean written = out && fwrite(bytes, 1, size, out) == size;
    return (out && fclose(out) == 0 && written) || cg_fail_to_write(path, error);
}

gboolean cg_replace_file(const char *path, const void *bytes, size_t size, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents(path, bytes, (gssize)size, &cause))
        return TRUE;
    gboolean is_path_wrong = cause->code == G_FILE_ERROR_NOENT ||
                             cause->code == G_FILE_ERROR_NOTDIR ||
                             cause->code == G_FILE_ERROR_ACCES;
    return cg_fail(error, is_path_wrong ? CG_ERROR_INPUT : CG_ERROR_ENVIRONMENT,
                   "cannot write %s: %s", path, cause->message);
}

gboolean cg_save(const char *path, const void *bytes, size_t size, GError **error)
{
    GStatBuf status;
    if (g_str_equal(path, "-"))
        return fwrite(bytes, 1, size, stdout) == size || cg_fail_to_write("the output", error);
    if (g_lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, bytes, size, error);
    return cg_replace_file(path, bytes, size, error);
}
