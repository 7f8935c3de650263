#include "worker/reduce/helper.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/error.h"
#include "worker/reduce/command.h"

enum {
    /* llvm-reduce holds several copies of a module. */
    MEMORY_FACTOR = 2,
    TIME_MS_MIN = 10000
};

void cg_descriptor_close(cg_descriptor_t descriptor)
{
    close(descriptor);
}

gboolean cg_helper_fail(cg_trial_t *trial, const char *action)
{
    if (!trial->error)
        cg_fail(&trial->error, CG_ERROR_ENVIRONMENT, "cannot %s: %s", action, g_strerror(errno));
    return FALSE;
}

gboolean cg_helper_exists(const cg_trial_t *trial, const char *name)
{
    return cg_toolchain_has_tool(cg_executor_toolchain(trial->executor), name);
}

gboolean cg_helper_start(cg_trial_t *trial, cg_spawn_t spawn, cg_child_t *child)
{
    const cg_toolchain_t *toolchain = cg_executor_toolchain(trial->executor);
    g_autofree char *memory = g_strdup_printf(
        "%u", toolchain->sanitized ? 0 : trial->finding->limits.memory_mb * MEMORY_FACTOR);
    g_autofree char *path = g_build_filename(toolchain->tools, spawn.words[0], NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "exec");
    g_ptr_array_add(words, memory);
    g_ptr_array_add(words, path);
    for (const char *const *word = spawn.words + 1; *word; word++)
        g_ptr_array_add(words, (char *)*word);
    g_ptr_array_add(words, NULL);
    spawn.words = (const char *const *)words->pdata;
    return !trial->error && cg_child_start(child, &spawn, &trial->error);
}

char *cg_helper_output(cg_trial_t *trial, const char *const *words, GBytes *input)
{
    gsize size = 0;
    const void *data = input ? g_bytes_get_data(input, &size) : "";
    g_auto(cg_descriptor_t) from = memfd_create("input", MFD_CLOEXEC);
    g_auto(cg_descriptor_t) to = memfd_create("output", MFD_CLOEXEC);
    if (from < 0 || to < 0 || (size && pwrite(from, data, size, 0) != (ssize_t)size)) {
        cg_helper_fail(trial, "hold a module in memory");
        return NULL;
    }
    g_auto(cg_child_t) child = {0};
    cg_spawn_t spawn = {words, from, to, -1, "LLVM_DISABLE_SYMBOLIZATION=1"};
    if (!cg_helper_start(trial, spawn, &child))
        return NULL;
    cg_child_wait(&child, -1, MAX(trial->finding->limits.cpu_ms, TIME_MS_MIN));
    cg_child_end(&child);
    if (child.status != 0)
        return NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(to, FALSE, &trial->error);
    return mapped ? g_strndup(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped))
                  : NULL;
}

char *cg_helper_opt(cg_trial_t *trial, const cg_config_t *command, const char *flag,
                    const char *module)
{
    g_auto(GStrv) own = cg_command_words(command);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char **word = own; *word; word++) {
        if (!g_str_equal(*word, flag))
            g_ptr_array_add(words, *word);
    }
    g_ptr_array_add(words, (char *)flag);
    g_ptr_array_add(words, NULL);
    g_autoptr(GBytes) input = g_bytes_new_static(module, strlen(module));
    return cg_helper_output(trial, (const char *const *)words->pdata, input);
}
