#include "worker/lib/exec/launch.h"

#include <errno.h>
#include <sys/mman.h>

#include "proto/base/error.h"

cg_descriptor_t cg_memory_file(GBytes *content, GError **error)
{
    gsize size = 0;
    const void *data = content ? g_bytes_get_data(content, &size) : NULL;
    int file = memfd_create("module", MFD_CLOEXEC);
    if (file >= 0 && (!size || pwrite(file, data, size, 0) == (ssize_t)size))
        return file;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot hold a module in memory: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

GBytes *cg_memory_file_read(cg_descriptor_t file, GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, error);
    return mapped
               ? g_bytes_new(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped))
               : NULL;
}

gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   cg_child_t *child, GError **error)
{
    /* A sanitizer maps terabytes, so it has to enforce the limit itself. */
    g_autofree char *memory = g_strdup_printf("%u", toolchain->sanitized ? 0 : memory_mb);
    g_autofree char *sanitizer_options =
        g_strdup_printf("ASAN_OPTIONS=detect_leaks=0:hard_rss_limit_mb=%u", memory_mb);
    g_autofree char *path = g_build_filename(toolchain->tools, spawn.words[0], NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "exec");
    g_ptr_array_add(words, memory);
    g_ptr_array_add(words, path);
    for (const char *const *word = spawn.words + 1; *word; word++)
        g_ptr_array_add(words, (char *)*word);
    g_ptr_array_add(words, NULL);
    spawn.words = (const char *const *)words->pdata;
    spawn.variables[1] = toolchain->sanitized ? sanitizer_options : NULL;
    return cg_child_start(child, &spawn, error);
}
