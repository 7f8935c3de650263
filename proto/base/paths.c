#include "proto/base/paths.h"

#include <glib.h>

char *cg_installed_path(const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *prefix = g_path_get_dirname(folder);
    return g_build_filename(prefix, relative, NULL);
}

char *cg_absolute_path(const char *path)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    return g_build_filename(here, path, NULL);
}

void cg_drop_relative_search_path(void)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **folder = folders; *folder; folder++) {
        if (g_path_is_absolute(*folder))
            g_string_append_printf(kept, "%s%s", kept->len ? ":" : "", *folder);
    }
    /* To GLib an empty or absent PATH includes the current folder. */
    g_setenv("PATH", kept->len ? kept->str : "/usr/bin:/bin", TRUE);
}
