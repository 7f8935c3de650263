#include "worker/lib/corpus/report_command.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/corpus/script.h"
#include "worker/lib/corpus/tool_flags.h"

enum {
    COMMANDS_MAX = 16,
    LINE_MAX_BYTES = 4096,
};

#define TOOL "(?:llc|opt)(?:-[0-9.]+|\\.exe)?"
static cg_pattern_t mention = CG_PATTERN("(?<![\\w-])" TOOL "(?![\\w/-])");
static cg_pattern_t arguments =
    CG_PATTERN("Program arguments: +(?:(?:(?! -).)*[/\\\\])?(" TOOL " .*)");
/* A line is a command, not a sentence that starts with "llc", if it has a prompt or an input
 * file. */
#define PROMPT "(?:\\(\\w+\\) )?(?:\\[[^]]*\\]|PS [^>]*|\\S*) ?(?:[$%#>]|\\xe2\\x9d\\xaf) *"
#define COMMAND "(?:\\S*[/\\\\](?=" TOOL "\\s))?((?:\\S*/)?(?:" TOOL "|not|cat|llvm-as\\S*)\\s.*)"
static cg_pattern_t typed = CG_PATTERN("^\\s*(?:" PROMPT "|(?=.*(?:\\.ll|\\.bc|%s)\\b))" COMMAND);
static cg_pattern_t in_sentence =
    CG_PATTERN("(?<![\\w-])(" TOOL "\\s+(?:-|<|\\S+\\.(?:ll|bc)\\s)[^`]*)");
static cg_pattern_t flags_in_backticks =
    CG_PATTERN("^(?>.*?(?<![\\w-])(?<tool>" TOOL ")\\b)[^.]{0,80}?`(?<flags>-[^`]+)`");
static cg_pattern_t input_file = CG_PATTERN("\\.(ll|bc)$|^%s$");

/* Ends WORD before the punctuation of the sentence around it. Returns whether there was any. */
static gboolean cut_punctuation(char *word)
{
    size_t length = strlen(word);
    size_t whole = length;
    while (
        length &&
        (strchr(".,:;!?*", word[length - 1]) || (word[length - 1] == ')' && !strchr(word, '(')) ||
         (strchr("\"'", word[length - 1]) && strchr(word, word[length - 1]) == word + length - 1)))
        word[--length] = '\0';
    return length < whole;
}

/* The command that SENTENCE starts with: its tool, and words as long as they can be arguments. */
static char *cut_sentence(const char *sentence)
{
    g_auto(GStrv) words = g_strsplit_set(sentence, " \t", -1);
    GString *command = g_string_new(words[0]);
    gboolean wants_value = FALSE;
    gboolean ended = FALSE;
    for (char **word = words + 1; *word && !ended; word++) {
        ended = cut_punctuation(*word);
        gboolean is_flag = **word == '-' && g_ascii_isalpha((*word)[strspn(*word, "-")]);
        if (is_flag || (wants_value && **word)) {
            g_string_append_printf(command, " %s", *word);
            wants_value =
                is_flag && !strchr(*word, '=') && cg_flag_takes_value(*word + strspn(*word, "-"));
        } else if (**word && **word != '<' && !cg_pattern_matches(&input_file, *word)) {
            break;
        }
    }
    return g_string_free(command, FALSE);
}

static char *command_in_sentence(const char *line)
{
    g_autofree char *sentence = cg_pattern_find(&in_sentence, line);
    if (sentence)
        return cut_sentence(sentence);
    g_autoptr(GMatchInfo) match = cg_pattern_match(&flags_in_backticks, line);
    if (!match)
        return NULL;
    g_autofree char *tool = cg_pattern_group(match, "tool");
    g_autofree char *flags = cg_pattern_group(match, "flags");
    return g_strconcat(tool, " ", flags, NULL);
}

enum place {
    IN_DUMP,
    IN_SESSION,
    IN_SENTENCE,
    PLACES
};

static void read_line(cg_script_t *scripts[PLACES], const char *line)
{
    if (strlen(line) > LINE_MAX_BYTES || !cg_pattern_matches(&mention, line))
        return;
    g_autofree char *dumped = cg_pattern_find(&arguments, line);
    if (dumped) {
        cg_script_add_line(scripts[IN_DUMP], dumped);
        return;
    }
    if (strstr(line, "Program arguments:"))
        return;
    g_autofree char *entered = cg_pattern_find(&typed, line);
    g_autofree char *described = command_in_sentence(line);
    if (entered)
        cg_script_add_line(scripts[IN_SESSION], entered);
    if (described)
        cg_script_add_line(scripts[IN_SENTENCE], described);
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
