#include "proto/base/output.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"

char *cg_output_checksum(const char *name, const void *bytes, size_t size)
{
    cg_hash_t hash = cg_hash(bytes, size);
    g_autofree char *hex = cg_hash_hex(&hash);
    return g_strdup_printf("cgsweep %s %.12s", name, hex);
}

void cg_output_seal(GString *text, const char *name, gboolean as_comment)
{
    g_autofree char *checksum = cg_output_checksum(name, text->str, text->len);
    g_string_append_printf(text, as_comment ? "<!-- %s -->\n" : "[%s]\n", checksum);
}

static cg_output_state_t state_of(const char *bytes, size_t size, cg_output_kind_t *kind)
{
    static cg_pattern_t seal =
        CG_PATTERN("(?m)^(?:<!-- |\\[)(cgsweep \\w+ [\\da-f]{12})(?: -->|\\])\\n?");
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(cg_pattern_regex(&seal), bytes, (gssize)size, 0, 0, &match, NULL))
        return g_regex_match_full(cg_pattern_regex(&kind->shape), bytes, (gssize)size, 0, 0, NULL,
                                  NULL)
                   ? CG_OUTPUT_ALIKE
                   : CG_OUTPUT_FOREIGN;
    /* A module that the file quotes may have such a line too. */
    int start = 0;
    int end = 0;
    while (g_match_info_fetch_pos(match, 0, &start, &end) && (size_t)end < size) {
        if (!g_match_info_next(match, NULL))
            return CG_OUTPUT_FOREIGN;
    }
    g_autofree char *found = g_match_info_fetch(match, 1);
    g_autofree char *due = cg_output_checksum(kind->name, bytes, (size_t)start);
    return g_str_equal(found, due) ? CG_OUTPUT_SEALED : CG_OUTPUT_FOREIGN;
}

cg_output_state_t cg_output_state(const char *path, cg_output_kind_t *kind, GBytes **content)
{
    GStatBuf status;
    gboolean is_absent = g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size;
    g_autoptr(GMappedFile) file = is_absent ? NULL : g_mapped_file_new(path, FALSE, NULL);
    if (content)
        *content = file ? g_mapped_file_get_bytes(file) : NULL;
    if (!file || !kind)
        return is_absent ? CG_OUTPUT_ABSENT : CG_OUTPUT_FOREIGN;
    /* A pattern searches at most G_MAXINT bytes. Only an export is longer, and its start shows what
     * it is. */
    return state_of(g_mapped_file_get_contents(file), MIN(g_mapped_file_get_length(file), G_MAXINT),
                    kind);
}

gboolean cg_output_refuse(const char *path, const char *name, GError **error)
{
    return cg_fail(error, CG_ERROR_INPUT,
                   "%s is left as it is, since it is no %s of cgsweep's or has been edited; "
                   "move it away, or write elsewhere",
                   path, name);
}

gboolean cg_output_check(const char *path, cg_output_kind_t *kind, GError **error)
{
    return !path || g_str_equal(path, "-") ||
           cg_output_state(path, kind, NULL) != CG_OUTPUT_FOREIGN ||
           cg_output_refuse(path, kind->name, error);
}

gboolean cg_fail_to_write(const char *path, GError **error)
{
    gboolean is_full = errno == ENOSPC || errno == EDQUOT || errno == EIO;
    return cg_fail(error, is_full ? CG_ERROR_ENVIRONMENT : CG_ERROR_INPUT, "cannot write %s: %s",
                   path, g_strerror(errno));
}

/* An atomic replacement would destroy a device, a pipe or a link, so they are written in place. */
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
