#include "worker/lib/crash/log_prefix.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/crash/echo.h"

#define BLANKS " \t"
#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* A prefix, and then the start of a line of LLVM's. */
static cg_pattern_t known_line = CG_PATTERN(
    "^(.{0,300}?)(?:PLEASE submit a bug|Stack dump:$|(?<!\\S)\\d+\\.\\s+(?:Running pass|Program "
    "arguments:)|\\s?#\\d+ +0x\\w+ |(?:rustc-)?LLVM ERROR: |(?:fatal )?error: error in backend: |"
    "UNREACHABLE executed|\\*\\*\\* Bad machine code|error: <unknown>:0:|in expression starting)");

/* What stands before LLVM's words in one line. */
struct model {
    cg_span_t text;    /* without the blanks at its end */
    size_t gap;        /* those blanks */
    gboolean is_loose; /* it is so distinctive that its words may vary, as "[INFO]" does */
};

static gboolean has_any(cg_span_t span, const char *characters)
{
    while (span.start < span.end && !strchr(characters, *span.start))
        span.start++;
    return span.start < span.end;
}

static gboolean learn(const char *line, struct model *model)
{
    g_autofree char *prefix = cg_pattern_find(&known_line, line);
    if (!prefix || !*prefix || strlen(prefix) >= cg_echo_start(line) ||
        prefix[strspn(prefix, BLANKS)] == ';')
        return FALSE;
    size_t length = strlen(prefix);
    model->text = (cg_span_t){line, line + strlen(g_strchomp(prefix))};
    model->gap = length - cg_span_length(model->text);
    model->is_loose = has_any(model->text, G_CSET_DIGITS "[|");
    return TRUE;
}

/* A word, a number or one other character. */
static cg_span_t next_token(const char *text)
{
    text += strspn(text, BLANKS);
    return (cg_span_t){text, text + MAX(strspn(text, WORD), *text ? 1 : 0)};
}

static gboolean are_alike(const struct model *model, cg_span_t known, cg_span_t other)
{
    if (model->is_loose && has_any(known, WORD))
        return has_any(other, has_any(known, G_CSET_DIGITS) ? G_CSET_DIGITS "abcdef" : WORD);
    return cg_span_length(known) == cg_span_length(other) &&
           !memcmp(known.start, other.start, cg_span_length(known));
}

/* The rest of LINE after a prefix like MODEL, or NULL if it has none. */
static const char *past_prefix(const struct model *model, const char *line)
{
    for (const char *at = model->text.start; at < model->text.end;) {
        cg_span_t known = next_token(at);
        cg_span_t other = next_token(line);
        if (!are_alike(model, known, other))
            return NULL;
        at = known.end;
        line = other.end;
    }
    size_t blanks = strspn(line, BLANKS);
    gboolean is_indentation = !cg_span_length(model->text);
    if (line[blanks] && blanks < (is_indentation ? model->gap : MIN(model->gap, 1)))
        return NULL;
    return line + MIN(blanks, model->gap);
}

static gboolean is_in_run(const struct model *model, const char *line)
{
    return !*line || past_prefix(model, line);
}

/* Strips the run of lines around LINES[AT], but none before FLOOR. Returns where it ends, or FLOOR
 * if no other line has the prefix. */
static guint strip_run(const char **lines, guint at, guint floor, const struct model *model)
{
    guint first = at;
    guint end = at + 1;
    guint sharing = 0;
    while (first > floor && is_in_run(model, lines[first - 1]))
        sharing += *lines[--first] != '\0';
    while (lines[end] && is_in_run(model, lines[end]))
        sharing += *lines[end++] != '\0';
    for (guint i = first; sharing && i < end; i++) {
        const char *rest = past_prefix(model, lines[i]);
        lines[i] = rest ? rest : lines[i];
    }
    return sharing ? end : floor;
}

char *cg_without_log_prefix(const char *text)
{
    g_autofree char *storage = g_strdup(text);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (char *rest = storage; rest;)
        g_ptr_array_add(all, strsep(&rest, "\n"));
    g_ptr_array_add(all, NULL);
    const char **lines = (const char **)all->pdata;
    for (guint at = 0, floor = 0; lines[at]; at = MAX(at + 1, floor)) {
        struct model model;
        if (learn(lines[at], &model))
            floor = strip_run(lines, at, floor, &model);
    }
    return g_strjoinv("\n", (char **)all->pdata);
}
