#include "proto/model/stage.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"

const cg_tool_info_t cg_tools[CG_TOOLS] = {
    [CG_TOOL_LLC] = {"llc", TRUE, "-o /dev/null"},
    [CG_TOOL_OPT] = {"opt", FALSE, "-disable-output"},
};

G_LOCK_DEFINE_STATIC(interned);
static GHashTable *interned;

const cg_stage_t *cg_stage(const cg_stage_t *previous, const char *const *argv)
{
    cg_tool_t tool = 0;
    while (tool < CG_TOOLS && g_strcmp0(argv[0], cg_tools[tool].name) != 0)
        tool++;
    if (tool == CG_TOOLS)
        return NULL;
    g_autofree char *command = cg_text_shell_command(argv);
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)previous, command);
    G_LOCK(interned);
    if (!interned)
        interned = g_hash_table_new(g_str_hash, g_str_equal);
    cg_stage_t *stage = g_hash_table_lookup(interned, key);
    if (!stage) {
        stage = g_new(cg_stage_t, 1);
        *stage = (cg_stage_t){tool, (const char *const *)g_strdupv((char **)argv), previous,
                              previous ? previous->count + 1 : 1};
        g_hash_table_insert(interned, g_steal_pointer(&key), stage);
    }
    G_UNLOCK(interned);
    return stage;
}

const cg_stage_t *cg_stage_bare(cg_tool_t tool)
{
    return cg_stage(NULL, CG_WORDS(cg_tools[tool].name));
}

const char *cg_stage_flag(const cg_stage_t *stage, const char *name, const char *fallback)
{
    size_t end = 1 + strlen(name);
    for (const char *const *word = stage->argv + 1; *word; word++) {
        if (**word && g_str_has_prefix(*word + 1, name) && (!(*word)[end] || (*word)[end] == '='))
            fallback = *word + end + ((*word)[end] == '=');
    }
    return fallback;
}

gboolean cg_flag_takes_value(const char *name)
{
    static cg_pattern_t takes_value = CG_PATTERN(
        "^([Sfp]*o|O|p|x|I|m(triple|arch|cpu|attr|tune)|passes(-ep-.*)?|load|.*-plugin|filetype"
        "|(target|float)-abi|(code|exception|relocation|thread)-model|aa-pipeline|data-layout"
        "|(start|stop|print)-(before|after)|run-pass|regalloc|debug-only|frame-pointer"
        "|global-isel-abort|dwarf-version|.*-(file|filename|dir)|.*(remarks|dwarf)-output"
        "|.*-(crash|ir|use|csv|vocab|profile)-path|.*-dump-directory)$");
    return cg_pattern_matches(&takes_value, name);
}

const cg_stage_t *cg_stages_at(const cg_stage_t *stages, guint index)
{
    while (stages->count > index + 1)
        stages = stages->previous;
    return stages;
}

char *cg_stages_to_shell(const cg_stage_t *stages, const char *input, const char *output)
{
    GString *pipe = g_string_new(NULL);
    for (guint i = 0; i < stages->count; i++) {
        g_autofree char *command = cg_text_shell_command(cg_stages_at(stages, i)->argv);
        g_string_append_printf(pipe, "%s%s%s%s", i ? " | " : "", command,
                               i + 1 == stages->count ? output : "", i ? "" : input);
    }
    return g_string_free(pipe, FALSE);
}

const cg_stage_t *cg_stages_from_shell(const char *pipe)
{
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(pipe, &count, &words, NULL))
        return NULL;
    const cg_stage_t *stages = NULL;
    for (int first = 0, end = 0; end <= count && (stages || !first); end++) {
        if (words[end] && !g_str_equal(words[end], "|"))
            continue;
        char *separator = g_steal_pointer(&words[end]);
        stages = cg_stage(stages, (const char *const *)words + first);
        words[end] = separator;
        first = end + 1;
    }
    return stages;
}
