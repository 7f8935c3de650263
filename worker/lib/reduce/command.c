#include "worker/lib/reduce/command.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/tool_flags.h"

cg_config_t cg_command_of(const char *const *words, const cg_config_t *base)
{
    g_autofree char *written = cg_text_shell_command(words);
    cg_config_t command = cg_written_config(written, words);
    command.build = base->build;
    command.llvm = base->llvm;
    return command;
}

char **cg_command_words(const cg_config_t *config)
{
    g_autoptr(GPtrArray) stages = cg_config_stages(config);
    return stages->len ? g_strdupv(stages->pdata[stages->len - 1]) : g_new0(char *, 1);
}

char *cg_command_flags(const cg_config_t *command)
{
    g_auto(GStrv) words = cg_command_words(command);
    return cg_text_shell_command((const char *const *)words + (*words != NULL));
}

gboolean cg_command_is_opt(const cg_config_t *command)
{
    return g_str_has_prefix(command->written, "opt");
}

cg_config_t cg_command_with_pipeline(const cg_config_t *command, const char *pipeline)
{
    static cg_pattern_t names_passes = CG_PATTERN("^-(?:p=|passes=|O[0-3sz]$)");
    g_auto(GStrv) old = cg_command_words(command);
    g_autofree char *passes = g_strconcat("-passes=", pipeline, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char **word = old; *word; word++) {
        if (!cg_pattern_matches(&names_passes, *word))
            g_ptr_array_add(words, *word);
    }
    g_ptr_array_add(words, passes);
    g_ptr_array_add(words, NULL);
    return cg_command_of((const char *const *)words->pdata, command);
}

cg_config_t cg_command_on(const cg_config_t *command, const char *module, const char *host)
{
    static cg_pattern_t own_triple = CG_PATTERN("target triple *= *\"([^\"]+)\"");
    g_auto(GStrv) words = cg_command_words(command);
    cg_config_t config = cg_command_of((const char *const *)words, command);
    if (*config.triple)
        return config;
    g_autofree char *own = cg_pattern_find(&own_triple, module);
    config.triple = g_intern_string(own ? own : host);
    return config;
}

cg_config_t cg_command_stand_in(const cg_config_t *command)
{
    cg_config_t config = *command;
    config.written = "";
    config.assembly = !strstr(command->written, "-filetype=obj");
    return config;
}
