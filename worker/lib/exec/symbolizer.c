#include "worker/lib/exec/symbolizer.h"

#include "proto/base/files.h"
#include "worker/lib/exec/child.h"

static char *find_beside(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = g_build_filename(folder, "llvm-symbolizer", NULL);
    return g_find_program_in_path(path);
}

/* Looks where LLVM would. A contained tool cannot be left to look for itself. */
static char *find_llvm_symbolizer(const cg_toolchain_t *toolchain)
{
    const char *chosen = g_getenv("LLVM_SYMBOLIZER_PATH");
    char *found = chosen ? g_find_program_in_path(chosen) : NULL;
    g_auto(GStrv) code = g_strsplit(toolchain->code, "\n", -1);
    for (char **file = code; !found && *file; file++)
        found = find_beside(*file);
    g_autofree char *versioned = g_strdup_printf("llvm-symbolizer-%u", toolchain->major);
    found = found ? found : g_find_program_in_path(versioned);
    return found ? found : g_find_program_in_path("llvm-symbolizer");
}

/* llvm-symbolizer reads a build's symbols anew for each crash, which can take seconds. With the
 * runner in its place, the tool prints bare offsets, and cg_symbolize() names them. */
char *cg_symbolizer_for(const cg_toolchain_t *toolchain, gboolean wants_source_lines)
{
    if (!toolchain->symbols)
        return NULL;
    g_autofree char *found = wants_source_lines ? find_llvm_symbolizer(toolchain) : NULL;
    return found ? cg_absolute_path(found) : cg_installed_path(CG_RUNNER_PATH);
}
