#include "worker/lib/reduce/command.h"

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/tool_flags.h"

cg_config_t cg_command_of(const char *const *words, const cg_config_t *base)
{
    cg_config_t command = cg_written_config(cg_stage(NULL, words));
    command.build = base->build;
    command.llvm = base->llvm;
    return command;
}

char *cg_command_flags(const cg_config_t *command)
{
    return cg_text_shell_command(cg_config_stages(command)->argv + 1);
}

cg_config_t cg_command_with_pipeline(const cg_config_t *command, const char *pipeline)
{
    static cg_pattern_t names_passes = CG_PATTERN("^-(?:p=|passes=|O[0-3sz]$)");
    g_autofree char *passes = g_strconcat("-passes=", pipeline, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (const char *const *word = command->stages->argv; *word; word++) {
        if (!cg_pattern_matches(&names_passes, *word))
            g_ptr_array_add(words, (char *)*word);
    }
    g_ptr_array_add(words, passes);
    g_ptr_array_add(words, NULL);
    return cg_command_of((const char *const *)words->pdata, command);
}
