#include "coordinator/sweep/keeping.h"

#include "proto/base/error.h"
#include "proto/base/pattern.h"

gboolean cg_keeping_read(cg_keeping_t *keeping, const cg_settings_t *settings, GError **error)
{
    return cg_settings_count(settings, "keep-builds", 0, G_MAXINT, &keeping->builds_max, error) &&
           cg_settings_size(settings, "keep-size", &keeping->copying.bytes_max, error);
}

/* A distribution's release can be installed again, but tomorrow's snapshot replaces today's. */
static gboolean is_packaged_release(const cg_toolchain_t *toolchain)
{
    static cg_pattern_t packaged = CG_PATTERN("^/(?:usr/(?!local/)|nix/store/)");
    static cg_pattern_t snapshot = CG_PATTERN("^\\d+\\.0\\.0");
    return cg_pattern_matches(&packaged, toolchain->tools) &&
           !cg_pattern_matches(&snapshot, toolchain->version);
}

static gpointer save_copies(gpointer data)
{
    const cg_keeping_t *keeping = data;
    guint count = keeping->toolchains->len;
    for (guint i = count - MIN(count, keeping->builds_max); i < count; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(keeping->toolchains, cg_toolchain_t, i);
        g_autoptr(GError) problem = NULL;
        if (!is_packaged_release(toolchain) &&
            !cg_copy_save(&keeping->copying, toolchain, &problem) &&
            problem->code != CG_ERROR_STOPPED)
            cg_note("no copy of LLVM %s is kept: %s", cg_toolchain_label(toolchain),
                    problem->message);
    }
    return NULL;
}

void cg_keeping_start(cg_keeping_t *keeping, const char *folder, GArray *toolchains,
                      const volatile int *signal)
{
    keeping->copying.folder = g_intern_string(folder);
    keeping->copying.interrupt = signal;
    keeping->toolchains = g_array_ref(toolchains);
    keeping->thread = g_thread_new("keeping", save_copies, keeping);
}

void cg_keeping_finish(cg_keeping_t *keeping)
{
    if (!keeping->thread)
        return;
    g_thread_join(g_steal_pointer(&keeping->thread));
    g_array_unref(keeping->toolchains);
    cg_copies_release();
    cg_copies_trim(keeping->copying.folder, keeping->builds_max, keeping->copying.bytes_max);
}
