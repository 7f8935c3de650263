#include "corpus-tools/filing/reproducer_file.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "proto/base/output.h"

/* It outlasts the reproducer's place in the state, but not every file system or copy keeps it. */
#define ATTRIBUTE "user.cgsweep"

static char *checksum_of(GBytes *module)
{
    return cg_output_checksum("reproducer", g_bytes_get_data(module, NULL),
                              g_bytes_get_size(module));
}

static gboolean has_attribute(const char *path, GBytes *content)
{
    char found[64] = "";
    g_autofree char *due = checksum_of(content);
    return getxattr(path, ATTRIBUTE, found, sizeof found - 1) > 0 && g_str_equal(found, due);
}

static gboolean is_same_file(const char *path, const char *other)
{
    GStatBuf one;
    GStatBuf two;
    return g_stat(path, &one) == 0 && g_stat(other, &two) == 0 && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}

/* An unreduced reproducer may have the bytes of the corpus's own file, which is not cgsweep's. */
static gboolean is_stored(cg_store_t *store, const cg_catalog_t *catalog, const char *path,
                          GBytes *content)
{
    gboolean is_found = FALSE;
    g_autofree char *text = cg_bytes_to_string(content);
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
            if (is_same_file(path, evidence->finding->module))
                return FALSE;
            g_autoptr(cg_finding_t) finding =
                is_found ? NULL : cg_store_finding(store, evidence->finding->number, NULL);
            is_found |= (finding && g_bytes_equal(finding->reproducer, content)) ||
                        (evidence->reduction && g_str_equal(evidence->reduction->module, text));
        }
    }
    return is_found;
}

gboolean cg_save_reproducer(cg_store_t *store, const cg_catalog_t *catalog, GBytes *reproducer,
                            const char *path, GError **error)
{
    g_autoptr(GBytes) old = NULL;
    gboolean is_file = !g_str_equal(path, "-");
    if (is_file && cg_output_state(path, NULL, &old) != CG_OUTPUT_ABSENT) {
        if (old && g_bytes_equal(old, reproducer))
            return TRUE;
        if (!old || !(has_attribute(path, old) || is_stored(store, catalog, path, old)))
            return cg_output_refuse(path, "reproducer", error);
    }
    if (!cg_save(path, g_bytes_get_data(reproducer, NULL), g_bytes_get_size(reproducer), error))
        return FALSE;
    g_autofree char *checksum = checksum_of(reproducer);
    if (is_file)
        setxattr(path, ATTRIBUTE, checksum, strlen(checksum), 0);
    return TRUE;
}
