#include "worker/lib/exec/launch.h"

#include "proto/base/text.h"

gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   cg_child_t *child, GError **error)
{
    /* A sanitizer maps terabytes, so it has to enforce the limit itself. */
    g_autofree char *memory = g_strdup_printf("%u", toolchain->sanitized ? 0 : memory_mb);
    g_autofree char *sanitizer_options =
        g_strdup_printf("ASAN_OPTIONS=detect_leaks=0:hard_rss_limit_mb=%u", memory_mb);
    g_autofree char *path = g_build_filename(toolchain->tools, spawn.words[0], NULL);
    g_autofree const char **words =
        cg_words_concat(CG_WORDS("exec", memory, path), spawn.words + 1);
    spawn.words = words;
    spawn.variables[1] = toolchain->sanitized ? sanitizer_options : NULL;
    return cg_child_start(child, &spawn, error);
}
