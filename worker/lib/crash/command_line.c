#include "worker/lib/crash/command_line.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/config.h"

enum {
    LINE_MAX_BYTES = 4096
};

/* Group 1 is a program with its folder, as a word of its own. */
#define PROGRAM(names)                                                                             \
    "(?<![^\\s`'\"(*;$>])(?!/opt\\s)((?:\"[^\"]*[/\\\\](?=[^\"\\s]+\" )|\"(?=\\S+\" "              \
    ")|[^\\s`'\"()*>]*[/\\\\])?(?:" names                                                          \
    ")(?:-\\d+(?:\\.\\d+)*)?(?:\\.exe)?(?:\"(?= ))?)(?![\\w/\\\\+-]|\\.\\w|: \\S+:)"
static cg_pattern_t backend_tool = CG_PATTERN(PROGRAM("llc|opt"));
static cg_pattern_t compiler =
    CG_PATTERN(PROGRAM("llc|opt|clang\\+\\+|clang-cl|clang|flang(?:-new)?|rustc|swiftc"));

/* The end of a prompt, or of what a tracing shell or lit prints before a command. Other prompts
 * need no rule, since a command that has only arguments up to the line's end is plain to see. */
static cg_pattern_t prompt =
    CG_PATTERN("(?:\\$|(?<!\\d)%|[\\w\\]~/\\\\] ?[#>]|\\xe2\\x9d\\xaf|^\\++|RUN:(?: at line "
               "\\d+\\S*)?|executed "
               "command:) *(?:(?:not|--crash|time|env|\\w+=\\S*) +)*$");

static cg_pattern_t flag = CG_PATTERN("^['\"]?--?([A-Za-z][\\w-]*)");
static cg_pattern_t file = CG_PATTERN("\\.(?:ll|bc|ir|mir|[cimos]|cc|cpp|cxx|ii|cu|rs|swift|f90|"
                                      "obj)\\b|^[<\"]?(?:[.~]*/|%\\w)|^<\\w+>$");
static cg_pattern_t shell_syntax = CG_PATTERN("^(?:[\\d&]?[|<>&\\\\]|-$|\\d+$)");

/* Ends WORD before the punctuation of the sentence around it. Returns whether there was any. */
static gboolean cut_punctuation(char *word)
{
    size_t length = strlen(word);
    size_t whole = length;
    while (length &&
           (strchr(".,:;!?*", word[length - 1]) || (word[length - 1] == ')' && !strchr(word, '('))))
        word[--length] = '\0';
    return length < whole;
}

static gboolean is_argument(const char *word, const char *previous)
{
    static cg_pattern_t lone_operator = CG_PATTERN("^[\\d&]?[|<>&]+$");
    g_autofree char *name = strchr(previous, '=') ? NULL : cg_pattern_find(&flag, previous);
    if (cg_pattern_matches(&flag, word) || cg_pattern_matches(&file, word))
        return TRUE;
    if (cg_pattern_matches(&shell_syntax, word))
        return *previous || *word == '<';
    return *word &&
           (name ? cg_flag_takes_value(name) : cg_pattern_matches(&lone_operator, previous));
}

/* Past those words at the start of TEXT that can be arguments. */
static const char *past_arguments(const char *text)
{
    static cg_pattern_t next_word =
        CG_PATTERN("^(\\s*(?:(?<=[\\s=])(?:'[^'`]*'|\"[^\"`]*\")|[^\\s`'\"])+)");
    g_autofree char *previous = g_strdup("");
    for (gboolean ended = FALSE; !ended;) {
        g_autofree char *spaced = cg_pattern_find(&next_word, text);
        if (!spaced)
            break;
        ended = cut_punctuation(spaced);
        const char *word = spaced + strspn(spaced, " \t");
        if (!is_argument(word, previous))
            break;
        text += strlen(spaced);
        g_free(previous);
        previous = g_strdup(word);
    }
    return text;
}

/* The first of PROGRAMS in LINE that has arguments. */
static char *spelt_out(cg_pattern_t *programs, const char *line, gboolean *is_typed)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(programs, line);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 1, &start, &end);
        g_autofree char *before = g_strndup(line, (gsize)start);
        gboolean has_prompt = cg_pattern_matches(&prompt, before) && line[end] == ' ';
        const char *rest =
            has_prompt ? line + end + strcspn(line + end, "`") : past_arguments(line + end);
        if (rest == line + end)
            continue;
        char *command = g_strchomp(g_strndup(line + start, (gsize)(rest - line - start)));
        rest += strspn(rest, " \t`");
        *is_typed = (!*rest || *rest == '#') && (has_prompt || !before[strspn(before, " \t`")] ||
                                                 cg_pattern_matches(&file, command + end - start));
        return command;
    }
    return NULL;
}

/* Flags that stand apart from their program, as in "opt fails with `-a` and `-b`". */
static void append_loose_flags(GString *command, const char *sentence)
{
    static cg_pattern_t first =
        CG_PATTERN("^(?:(?!(?i:\\b(?:not|without|works|unless|buil[dt]))\\b).)*?(?:`|[,:] "
                   "+(?=(?:-\\S+ *)+$)|(?i:\\b(?:with|using|"
                   "pass(?:ing)?|add(?:ing)?|under|at|given|via|flags?|options?)):? "
                   "+['\"(*]*)(?=--?[A-Za-z])(.*)");
    static cg_pattern_t further =
        CG_PATTERN("^[`'\"*]*,? +(?:(?:and|with|plus) +)?[`'\"*]*(?=--?[A-Za-z])(.*)");
    for (char *flags = cg_pattern_find(&first, sentence); flags;) {
        g_autofree char *run = flags;
        const char *rest = past_arguments(run);
        g_string_append_printf(command, " %.*s", (int)(rest - run), run);
        flags = cg_pattern_find(&further, rest);
    }
}

static char *described(const char *sentence)
{
    static cg_pattern_t of_opt = CG_PATTERN("-passes[= ]");
    static cg_pattern_t of_llc = CG_PATTERN("-(?:mtriple|run-pass|verify-machineinstrs)\\b");
    g_autofree char *program = cg_pattern_find(&compiler, sentence);
    if (!program && cg_pattern_matches(&of_opt, sentence))
        program = g_strdup("opt");
    if (!program && cg_pattern_matches(&of_llc, sentence))
        program = g_strdup("llc");
    if (!program)
        return NULL;
    GString *command = g_string_new(program);
    append_loose_flags(command, sentence);
    return g_string_free(command, command->len == strlen(program));
}

static char *find_command(const char *line, gboolean *is_typed)
{
    static cg_pattern_t full_stop = CG_PATTERN("(?<=[.!?])\\s");
    g_autofree char *first = spelt_out(&compiler, line, is_typed);
    if (*is_typed)
        return g_steal_pointer(&first);
    char *command = spelt_out(&backend_tool, line, is_typed);
    if (command || first)
        return command ? command : g_steal_pointer(&first);
    g_auto(GStrv) sentences = g_regex_split(cg_pattern_regex(&full_stop), line, 0);
    for (char **sentence = sentences; sentence && *sentence && !command; sentence++)
        command = described(*sentence);
    return command;
}

char *cg_command_in_line(const char *line, gboolean *is_typed)
{
    static cg_pattern_t hint = CG_PATTERN("llc|opt|lang|rustc|swiftc|-pass|-mtriple|-verify-m");
    static cg_pattern_t compiles_nothing = CG_PATTERN(" --?version\\b");
    *is_typed = FALSE;
    if (strlen(line) > LINE_MAX_BYTES || !cg_pattern_matches(&hint, line) ||
        cg_pattern_matches(&compiles_nothing, line))
        return NULL;
    return find_command(line, is_typed);
}
