#include "worker/lib/reduce/command.h"

#include "proto/base/text.h"
#include "worker/lib/lit/commands.h"

cg_config_t cg_command_of(const char *const *words, const cg_config_t *base)
{
    cg_config_t command = cg_written_config(cg_stage(NULL, words));
    command.build = base->build;
    command.llvm = base->llvm;
    command.verify |= cg_config_generates_code(&command) && g_strv_contains(words, CG_VERIFY_EACH);
    return command;
}

char *cg_command_flags(const cg_config_t *command)
{
    return cg_text_shell_command(cg_config_stages(command)->argv + 1);
}

cg_config_t cg_command_without(const cg_config_t *command, cg_pattern_t *unwanted)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (const char *const *word = command->stages->argv; *word; word++) {
        if (!cg_pattern_matches(unwanted, *word))
            g_ptr_array_add(words, (char *)*word);
    }
    g_ptr_array_add(words, NULL);
    return cg_command_of((const char *const *)words->pdata, command);
}

cg_config_t cg_command_of_target(const cg_config_t *command)
{
    g_autofree char *triple = g_strconcat("-mtriple=", command->triple, NULL);
    g_autofree char *cpu = g_strconcat("-mcpu=", command->cpu, NULL);
    g_autofree char *features = g_strconcat("-mattr=", command->features, NULL);
    return cg_command_of(CG_WORDS("llc", triple, cpu, features), command);
}

cg_config_t cg_command_with_pipeline(const cg_config_t *command, const char *pipeline)
{
    static cg_pattern_t names_passes = CG_PATTERN("^-(?:p=|passes=|O[0-3sz]$)");
    g_autofree char *passes = g_strconcat("-passes=", pipeline, NULL);
    g_autofree const char **words =
        cg_words_concat(cg_command_without(command, &names_passes).stages->argv, CG_WORDS(passes));
    return cg_command_of(words, command);
}
