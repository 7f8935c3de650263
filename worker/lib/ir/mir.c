#include "worker/lib/ir/mir.h"

#include "proto/base/pattern.h"

#define IR_NAME "(?:\"[^\"]*\"|`[^`]*`|[-\\w$.]+)"

static cg_pattern_t first_line = CG_PATTERN("^(?:---(?: +\\|)?\\s*$|name: +\\S+\\s*$)");
static cg_pattern_t body = CG_PATTERN("(?m)^body: +\\|");

static gboolean has(cg_pattern_t *pattern, cg_span_t text)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match_span(pattern, text);
    return match != NULL;
}

static cg_span_t first_code_line(cg_span_t text)
{
    while (text.start < text.end) {
        const char *newline = memchr(text.start, '\n', cg_span_length(text));
        cg_span_t line = {text.start, newline ? newline : text.end};
        while (line.start < line.end && g_ascii_isspace(*line.start))
            line.start++;
        if (line.start < line.end && *line.start != '#' && !cg_span_is(line, "..."))
            return line;
        text.start = line.end + (newline != NULL);
    }
    return text;
}

gboolean cg_is_mir(cg_span_t text)
{
    /* Other YAML has neither a body nor llc, and a fence makes it Markdown's front matter. */
    static cg_pattern_t run_line = CG_PATTERN("RUN:.*\\bllc\\b");
    static cg_pattern_t fence = CG_PATTERN("(?m)^```");
    cg_span_t line = first_code_line(text);
    return cg_span_in(line, "---* name:*") && has(&first_line, line) &&
           (has(&body, text) || has(&run_line, text)) && !has(&fence, text);
}

guint cg_count_mir_lines(char **lines)
{
    static cg_pattern_t yaml =
        CG_PATTERN("^(?:\\s|[a-z]\\w*:(?:\\s+[^\\s]+|\\s+[[{'\"].*)?\\s*$|---|\\.\\.\\.\\s*$)");
    if (!cg_pattern_matches(&first_line, lines[0]))
        return 0;
    guint count = 0;
    gboolean has_body = FALSE;
    for (guint at = 0; lines[at]; at++) {
        if (!*lines[at] || *lines[at] == '#')
            continue;
        /* After a document's end, only another document is MIR. */
        gboolean has_ended = count && g_str_has_prefix(lines[count - 1], "...");
        if (!cg_pattern_matches(has_ended ? &first_line : &yaml, lines[at]))
            break;
        has_body |= cg_pattern_matches(&body, lines[at]);
        count = at + 1;
    }
    return has_body ? count : 0;
}

gboolean cg_mir_has_code(const char *mir)
{
    static cg_pattern_t block = CG_PATTERN("(?m)^body: +\\|.*\\s+bb\\.\\d");
    return cg_pattern_matches(&block, mir);
}

char *cg_mir_function(const char *mir)
{
    static cg_pattern_t name = CG_PATTERN("(?m)^name: +([\\w.$]+) *$");
    return cg_pattern_find(&name, mir);
}

static cg_rewrite_t comments[] = {
    {CG_PATTERN("(?m)^(?:#|[ \\t]*;).*\\n"), ""},
    {CG_PATTERN("(?m)[ \\t]+$"), ""},
    {CG_PATTERN("\\A\\n+|(?<=\\n\\n)\\n+|(?<=\\n)\\n+(?=\\.\\.\\.)"), ""},
};

char *cg_mir_without_comments(const char *mir)
{
    return cg_rewrite(comments, G_N_ELEMENTS(comments), mir);
}

char *cg_mir_strip(const char *mir, guint kind)
{
    static cg_rewrite_t references_to_ir[] = {
        {CG_PATTERN(" (?:from|into|on) %ir\\." IR_NAME "(?: [-+] \\d+)?"), ""},
        {CG_PATTERN(", ![\\w.]+ !\\d+|,? debug-location !(?:\\d+|DILocation\\(.*?\\))"), ""},
        {CG_PATTERN("(?m) \\(%ir-block\\." IR_NAME "\\)(?=:$)"), ""},
        {CG_PATTERN("(\\b(?:bb|stack)\\.\\d+)\\.[-\\w$.]+"), "\\1"},
        {CG_PATTERN("(\\{ id: \\d+), name: [^,]+"), "\\1"},
    };
    static cg_rewrite_t ir[] = {{CG_PATTERN("(?ms)^--- \\|.*?(?=^---)"), ""}};
    static cg_rewrite_t ir_bodies[] = {
        {CG_PATTERN("(?m)^(  define .*\\{\\n)(?s:.*?)^  \\}"), "\\1    unreachable\n  }"}};
    static cg_rewrite_t defaults[] = {
        {CG_PATTERN("(?m)^\\w+: +(?:false|\\[ *\\]|\\{\\}|'')\\n"), ""}};
    static const struct {
        cg_rewrite_t *rules;
        size_t count;
    } kinds[] = {
        {comments, G_N_ELEMENTS(comments)},
        {references_to_ir, G_N_ELEMENTS(references_to_ir)},
        {ir, G_N_ELEMENTS(ir)},
        {ir_bodies, G_N_ELEMENTS(ir_bodies)},
        {defaults, G_N_ELEMENTS(defaults)},
    };
    return kind < G_N_ELEMENTS(kinds) ? cg_rewrite(kinds[kind].rules, kinds[kind].count, mir)
                                      : NULL;
}

char **cg_mir_split(const char *mir, cg_mir_part_t part)
{
    /* A property that is set stays. Without tracksRegLiveness, say, the parser would accept MIR
     * that no earlier pass could have written. */
    static cg_pattern_t parts[] = {
        [CG_MIR_FUNCTIONS] = CG_PATTERN("(?m)(^---[ \\t]*\\n(?:(?!---).*\\n)*+)"),
        [CG_MIR_KEYS] = CG_PATTERN("(?m)(^(?!name:|body:|\\w+: +true)\\w+:.*\\n(?:-? .*\\n)*+)"),
        [CG_MIR_LINES] = CG_PATTERN("(?m)(^ +\\S.*\\n)"),
    };
    return g_regex_split(cg_pattern_regex(&parts[part]), mir, 0);
}
