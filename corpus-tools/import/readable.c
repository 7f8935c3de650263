#include "corpus-tools/import/readable.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/pattern.h"
#include "worker/lib/corpus/source_kinds.h"

gboolean cg_is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && g_str_has_prefix(path, folder) &&
           (path[length] == '/' || folder[length - 1] == '/');
}

/* A home, a folder above it, or one like /tmp: a file that was saved there is no part of it. */
static gboolean holds_everything(const char *folder)
{
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    g_autofree char *in_home = g_build_filename(home ? home : "/", "file", NULL);
    struct stat status;
    return cg_is_below(in_home, folder) || stat(folder, &status) != 0 || status.st_mode & S_ISVTX;
}

/* Hidden entries, such as .git and .env, hold credentials. A rule for a link would open what it
 * leads to. One rule does for a folder that hides nothing, however large. */
static void add_visible(GPtrArray *paths, const char *folder)
{
    guint before = paths->len;
    gboolean hides = FALSE;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        hides |= *name == '.';
        if (*name != '.' && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (listing && !hides) {
        g_ptr_array_set_size(paths, (gint)before);
        g_ptr_array_add(paths, g_strdup(folder));
    }
}

GPtrArray *cg_readable_from(const char *folder, gboolean is_named)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (is_named || !holds_everything(folder))
        add_visible(paths, folder);
    return paths;
}

static gboolean is_source_tree(const char *folder)
{
    static cg_pattern_t sign =
        CG_PATTERN("^(CMakeLists\\.txt|meson\\.build|Makefile|configure|\\.git|src|include)$");
    g_autoptr(GDir) listing = holds_everything(folder) ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (cg_pattern_matches(&sign, name) || cg_source_language(name))
            return TRUE;
    }
    return FALSE;
}

void cg_readable_add_sources(GPtrArray *paths, const char *folder, const char *current)
{
    /* "build", or one of several configurations such as "out/Release". */
    static cg_pattern_t build_folder =
        CG_PATTERN("(?si)^(.*/(?:(?:_|cmake-)?build(?:dir|[-_.][^/]*)?|out))(?:/[^/]+)?$");
    g_autofree char *build = cg_pattern_find(&build_folder, folder);
    if (!build)
        return;
    /* A clone is a project of its own, whatever its name. */
    g_autofree char *own_clone = g_build_filename(folder, ".git", NULL);
    g_autofree char *clone = g_build_filename(build, ".git", NULL);
    if (g_file_test(own_clone, G_FILE_TEST_EXISTS) || g_file_test(clone, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *above = g_path_get_dirname(build);
    g_autofree char *above_current = g_path_get_dirname(current);
    if (is_source_tree(above))
        add_visible(paths, above);
    else if (g_str_equal(above, above_current) && is_source_tree(current))
        add_visible(paths, current);
}
