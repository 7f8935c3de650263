#include "worker/lib/reduce/helper.h"

#include <errno.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/ir/backport.h"

enum {
    /* llvm-reduce holds several copies of a module. */
    MEMORY_FACTOR = 2,
    TIME_MS_MIN = 10000
};

gboolean cg_helper_fail(cg_trial_t *trial, const char *action)
{
    if (!trial->error)
        cg_fail(&trial->error, CG_ERROR_ENVIRONMENT, "cannot %s: %s", action, g_strerror(errno));
    return FALSE;
}

gboolean cg_helper_start(cg_trial_t *trial, cg_spawn_t spawn, const cg_access_t *access,
                         cg_child_t *child)
{
    return !trial->error &&
           cg_launch(trial->toolchain, trial->finding->limits.memory_mb * MEMORY_FACTOR, spawn,
                     access, child, &trial->error);
}

char *cg_helper_output(cg_trial_t *trial, const char *const *words, GBytes *input)
{
    if (!cg_command_fits(words) ||
        (input && cg_containment_distrusts_tools() && cg_may_name_files(input)))
        return NULL;
    g_auto(cg_descriptor_t) from = trial->error ? -1 : cg_memory_file(input, &trial->error);
    g_auto(cg_descriptor_t) to = trial->error ? -1 : cg_memory_file(NULL, &trial->error);
    g_auto(cg_child_t) child = {0};
    const char *flag = cg_pointer_flag(trial->toolchain->major, input);
    g_autofree const char **command =
        cg_words_concat(words, CG_WORDS(g_strv_contains(words, CG_OPAQUE_POINTERS) ? NULL : flag));
    cg_spawn_t spawn = cg_spawn(command, from, to);
    cg_spawn_add_variable(&spawn, "LLVM_DISABLE_SYMBOLIZATION=1");
    if (!cg_helper_start(trial, spawn, NULL, &child))
        return NULL;
    cg_child_wait(&child, -1,
                  MAX(trial->finding->limits.cpu_ms, cg_trial_scaled_ms(trial, TIME_MS_MIN)));
    cg_child_end(&child);
    g_autoptr(GBytes) output = child.status == 0 ? cg_memory_file_read(to, &trial->error) : NULL;
    return output ? g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output)) : NULL;
}

char *cg_helper_opt(cg_trial_t *trial, const cg_config_t *command, const char *flag,
                    const char *module)
{
    const char *const *own = command->stages->argv;
    g_autofree const char **words =
        cg_words_concat(own, CG_WORDS(g_strv_contains(own, flag) ? NULL : flag));
    g_autoptr(GBytes) input = g_bytes_new_static(module, strlen(module));
    return cg_helper_output(trial, words, input);
}
