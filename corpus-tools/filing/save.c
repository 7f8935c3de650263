#include "corpus-tools/filing/save.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "proto/base/error.h"
#include "proto/base/output.h"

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

cg_pack_writer_t *cg_pack_open_output(const char *path, cg_pattern_t *own_names, GError **error)
{
    if (!holds_other_modules(path, own_names))
        return cg_pack_writer_replace(path, error);
    cg_note("%s holds other modules, so it is added to", path);
    return cg_pack_writer_open(path, CG_PACK_LASTING, error);
}

/* Holds a saved reproducer's checksum. The attribute outlasts the reproducer's place in the state,
 * but not every file system or copy keeps it. */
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
