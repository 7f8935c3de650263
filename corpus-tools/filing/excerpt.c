#include "corpus-tools/filing/excerpt.h"

#include "proto/base/pattern.h"
#include "worker/lib/crash/crash.h"

enum {
    MESSAGE_LINES_MAX = 14,
    LINE_CHARACTERS_MAX = 400,
    FRAMES_MAX = 12
};

static gboolean ends_message(const cg_line_t *line)
{
    return (line->kind >= CG_LINE_DUMP && line->kind <= CG_LINE_SLOW) ||
           g_str_has_prefix(line->text, "PLEASE submit");
}

static void append_line(GString *out, const cg_line_t *line)
{
    gboolean is_long = g_utf8_strlen(line->text, -1) > LINE_CHARACTERS_MAX;
    g_autofree char *text =
        is_long ? g_utf8_substring(line->text, 0, LINE_CHARACTERS_MAX) : g_strdup(line->text);
    g_string_append_printf(out, "%s%s%s\n", line->indented ? "  " : "", text, is_long ? "..." : "");
}

/* The verifier names its pass long before its complaint, and an unreachable gives its reason on the
 * line before. */
static void append_message(GString *out, const cg_lines_t *lines)
{
    g_auto(cg_crash_t) crash;
    cg_crash_init(&crash, lines->lines, lines->count, &(cg_crash_context_t){0});
    const cg_line_t *line = lines->lines;
    const cg_line_t *end = line + lines->count;
    const cg_line_t *verified = NULL;
    for (; line < end && line != crash.cause; line++)
        verified = line->kind == CG_LINE_VERIFIED_PASS ? line : verified;
    if (verified)
        append_line(out, verified);
    if (line < end && line > lines->lines && line->kind == CG_LINE_UNREACHABLE)
        line--;
    for (guint shown = 0; line < end && !ends_message(line); line++) {
        if (*line->text && ++shown <= MESSAGE_LINES_MAX)
            append_line(out, line);
        else if (*line->text && shown == MESSAGE_LINES_MAX + 1)
            g_string_append(out, "...\n");
    }
}

char *cg_crash_excerpt(const char *text, const cg_signature_t *signature)
{
    g_autoptr(cg_lines_t) lines = cg_lines_read(text);
    g_autoptr(GString) out = g_string_new(NULL);
    append_message(out, lines);
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->lines[i].kind == CG_LINE_PASS)
            append_line(out, &lines->lines[i]);
    }
    for (guint i = 0; i < FRAMES_MAX && signature->frames[i]; i++)
        g_string_append_printf(out, " #%u %s\n", i, signature->frames[i]);
    /* The command in the issue gives the module on standard input. */
    static cg_rewrite_t input = {CG_PATTERN("/dev/stdin"), "<stdin>"};
    return cg_rewrite(&input, 1, out->str);
}
