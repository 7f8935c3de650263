#include "worker/lib/corpus/report_command.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/corpus/script.h"
#include "worker/lib/crash/command_line.h"

enum {
    COMMANDS_MAX = 16,
    LINE_MAX_BYTES = 4096,
};

#define TOOL "(?:llc|opt)(?:-[0-9.]+|\\.exe)?"
static cg_pattern_t arguments =
    CG_PATTERN("Program arguments: +(?:(?:(?! -).)*[/\\\\])?(" TOOL " .*)");

enum place {
    IN_DUMP,
    IN_SESSION,
    IN_SENTENCE,
    PLACES
};

static void read_line(cg_script_t *scripts[PLACES], const char *line)
{
    /* What a front end pipes into the first tool is the module. */
    static cg_rewrite_t before_tool = {CG_PATTERN("^(?:|.*?[\\s/\\\\\"])(" TOOL ")\"?(?=\\s)"),
                                       "\\1"};
    static cg_pattern_t starts_with_tool = CG_PATTERN("^" TOOL "\\s");
    if (strstr(line, "Program arguments:")) {
        g_autofree char *dumped =
            strlen(line) > LINE_MAX_BYTES ? NULL : cg_pattern_find(&arguments, line);
        if (dumped)
            cg_script_add_line(scripts[IN_DUMP], dumped);
        return;
    }
    gboolean is_typed = FALSE;
    g_autofree char *command = cg_command_in_line(line, &is_typed);
    g_autofree char *stages = cg_rewrite(&before_tool, 1, command ? command : "");
    if (cg_pattern_matches(&starts_with_tool, stages))
        cg_script_add_line(scripts[is_typed ? IN_SESSION : IN_SENTENCE], stages);
}

static gboolean has_stages(const cg_script_t *script, guint least)
{
    for (guint i = 0; i < script->commands->len; i++) {
        if (g_array_index(script->commands, cg_config_t, i).stages->count >= least)
            return TRUE;
    }
    return FALSE;
}

static const cg_script_t *most_reliable(cg_script_t *scripts[PLACES])
{
    /* A dump shows only the stage that crashed. */
    if (has_stages(scripts[IN_SESSION], 2))
        return scripts[IN_SESSION];
    for (enum place place = 0; place < PLACES; place++) {
        if (has_stages(scripts[place], 1))
            return scripts[place];
    }
    return NULL;
}

static char *run_lines_of(const cg_script_t *script)
{
    GString *lines = g_string_new(NULL);
    for (guint i = 0, count = 0; i < script->commands->len && count < COMMANDS_MAX; i++) {
        const cg_stage_t *stages = g_array_index(script->commands, cg_config_t, i).stages;
        g_autofree char *command = cg_stages_to_shell(stages, " %s", "");
        g_autofree char *line = g_strconcat("; RUN: ", command, "\n", NULL);
        if (!strstr(lines->str, line)) {
            g_string_append(lines, line);
            count++;
        }
    }
    return g_string_free(lines, FALSE);
}

char *cg_reported_command(const char *text)
{
    static cg_rewrite_t continuation[] = {{CG_PATTERN("\\\\[ \\t]*\\n"), " "}};
    g_autofree char *joined = cg_rewrite(continuation, G_N_ELEMENTS(continuation), text);
    g_auto(GStrv) lines = g_strsplit(joined, "\n", -1);
    cg_script_t *scripts[PLACES] = {cg_script_new(), cg_script_new(), cg_script_new()};
    for (char **line = lines; *line; line++)
        read_line(scripts, *line);
    const cg_script_t *chosen = most_reliable(scripts);
    char *command = chosen ? run_lines_of(chosen) : NULL;
    for (enum place place = 0; place < PLACES; place++)
        cg_script_free(scripts[place]);
    return command;
}
