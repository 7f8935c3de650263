#include "worker/lib/corpus/quoted_source.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/front_end_command.h"
#include "worker/lib/corpus/report.h"
#include "worker/lib/corpus/report_command.h"
#include "worker/lib/corpus/source_kinds.h"
#include "worker/lib/crash/plain_text.h"

enum {
    PROGRAMS_MAX = 8,
    HEAD_LINES_MAX = 12, /* of a declaration, before its "{" or ";" */
};

static cg_pattern_t fence = CG_PATTERN("^\\s*(```|~~~)");

/* What surrounds code: a sentence, a heading, a prompt or a line of a log. */
static gboolean is_text(const char *line)
{
    static cg_pattern_t text =
        CG_PATTERN("^\\s*(?:```|~~~|\\S*[$%] |#+ [A-Z]|#\\d|\\d+[. ]\\s|[\\w./-]+:\\d+:|\\d* *\\| )"
                   "|^[^/*#\"]*[.:!?]\\s*$|\\bclang\\S* +-");
    return cg_pattern_matches(&text, line);
}

static gboolean ends_as_code(const char *line)
{
    static cg_pattern_t code =
        CG_PATTERN("^\\s*(?:# *(?:include|define|undef|if|ifn?def|el(?:se|if)"
                   "|endif|pragma)\\b|//|/\\*)|(?:[;{}\\\\]|\\*/)\\s*(?://.*)?$");
    return cg_pattern_matches(&code, line);
}

static int depth_change(const char *line)
{
    static cg_rewrite_t literals = {
        CG_PATTERN("\"(?:[^\"\\\\]|\\\\.)*+\"|'(?:[^'\\\\]|\\\\.)'|/\\*.*?\\*/|//.*"), ""};
    g_autofree char *bare = cg_rewrite(&literals, 1, line);
    int change = strstr(bare, "/*") ? 1 : -(strstr(bare, "*/") != NULL);
    for (const char *at = bare; *at; at++)
        change += (*at == '{') - (*at == '}');
    return change;
}

/* How many lines at the top level of a program lead up to one that is surely code; else 0. */
static guint count_head(char **lines)
{
    for (guint count = 0; count < HEAD_LINES_MAX && lines[count] && *lines[count]; count++) {
        if (is_text(lines[count]) && !g_str_has_prefix(lines[count], "//"))
            return 0;
        if (ends_as_code(lines[count]))
            return count + 1;
    }
    return 0;
}

/* Code is found by its syntax, as IR is: mail loses fences, and one often holds a whole session.
 * Returns how many lines it takes. */
static guint count_program(char **lines)
{
    guint end = 0;
    int depth = 0;
    for (guint at = 0; lines[at] && !cg_pattern_matches(&fence, lines[at]);) {
        if (end && !lines[at][strspn(lines[at], " \t")]) {
            at++;
            continue;
        }
        gboolean is_continued = end && g_str_has_suffix(lines[at - 1], "\\");
        guint count = depth > 0 || is_continued ? 1 : count_head(lines + at);
        if (!count)
            break;
        for (end = at + count; at < end; at++)
            depth += depth_change(lines[at]);
    }
    return end;
}

/* Inside a fence that says so, all is code unless it is a session. */
static guint count_fenced(char **lines)
{
    static cg_pattern_t opening = CG_PATTERN("(?i)^\\s*(```|~~~) *(c|cc|cpp|cxx|c\\+\\+)\\s*$");
    static cg_pattern_t session = CG_PATTERN("^\\S*[$%] |^Stack dump:|^\\S*clang\\S* +-");
    if (!cg_pattern_matches(&opening, lines[-1]))
        return 0;
    guint count = 0;
    for (; lines[count] && !cg_pattern_matches(&fence, lines[count]); count++) {
        if (cg_pattern_matches(&session, lines[count]))
            return 0;
    }
    return count;
}

static gboolean is_c_family(const char *program)
{
    static cg_pattern_t defines = CG_PATTERN("\\)[\\s\\w]*(->[^{;]{0,200})?\\{|=[^;]{0,400};");
    static cg_pattern_t other =
        CG_PATTERN("(?m)^\\s*(define .*@|declare .*@|attributes #|[%@!][\\w.]+ = |(pub )?fn \\w)");
    return cg_pattern_matches(&defines, program) && !cg_pattern_matches(&other, program);
}

static GPtrArray *find_programs(const char *text)
{
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint at = 0; lines[at] && programs->len <= PROGRAMS_MAX;) {
        guint count = at ? count_fenced(lines + at) : 0;
        count = count ? count : count_program(lines + at);
        g_autoptr(GString) program = g_string_new(NULL);
        for (guint i = 0; i < count; i++)
            g_string_append_c(g_string_append(program, lines[at + i]), '\n');
        if (count && is_c_family(program->str) &&
            !g_ptr_array_find_with_equal_func(programs, program->str, g_str_equal, NULL))
            g_ptr_array_add(programs, g_strdup(program->str));
        at += MAX(count, 1);
    }
    return programs;
}

static const char *language_of(char **command, const char *text)
{
    static cg_pattern_t cxx_fence = CG_PATTERN("(?im)^\\s*``` *(cc|cpp|cxx|c\\+\\+)\\s*$");
    gboolean is_cxx = strstr(*command, "++") != NULL;
    for (char **word = command + 1; *word; word++) {
        const char *language = **word == '-' ? NULL : cg_source_language(*word);
        if (language && !strstr(language, "cpp-output"))
            return is_cxx && g_str_equal(language, "c") ? "c++" : language;
        is_cxx |= g_str_has_suffix(*word, ".ii") || (**word == '-' && strstr(*word, "++"));
    }
    return is_cxx || cg_pattern_matches(&cxx_fence, text) ? "c++" : "c";
}

guint cg_take_quoted_sources(const char *name, GBytes *document, cg_unit_taker_t take,
                             gpointer data)
{
    g_autofree char *text = cg_bytes_to_string(document);
    g_autofree char *plain = strstr(text, "clang") ? cg_plain_text(text) : NULL;
    g_auto(GStrv) command =
        plain && cg_is_report(name, text, plain) ? cg_reported_clang_command(plain) : NULL;
    if (!command)
        return 0;
    g_autoptr(GPtrArray) programs = find_programs(plain);
    g_autofree char *crash = cg_crash_as_comments(plain);
    g_autofree char *later = cg_reported_command(plain);
    g_autofree char *triple = cg_reported_triple(plain);
    /* For the host's architecture, the host's own triple has headers. */
    gboolean is_foreign = triple && cg_backend(triple) != cg_host_backend();
    const char *language = language_of(command, plain);
    for (guint i = 0; i < programs->len; i++) {
        g_autofree char *numbered =
            g_strdup_printf("%s/%u.%s", name, i + 1, strstr(language, "++") ? "cpp" : "c");
        g_autoptr(GBytes) source =
            i < PROGRAMS_MAX ? g_bytes_new(programs->pdata[i], strlen(programs->pdata[i])) : NULL;
        take(&(cg_unit_t){numbered, source, language, command, is_foreign ? triple : NULL,
                          .run_lines = later},
             crash, data);
    }
    return programs->len;
}
