/* document.c - finds where each crash begins and ends in a log or a report. */
#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/crash/excerpt.h"
#include "worker/lib/crash/identity.h"
#include "worker/lib/crash/pasted_lines.h"
#include "worker/lib/crash/plain_text.h"

/* The sections of a crash's text, in the order LLVM prints them. A line of an earlier section
 * begins the next crash. */
typedef enum {
    NO_SECTION,
    ERRORS,
    MACHINE_CODE,
    MESSAGE,
    DUMP,
    ARGUMENTS,
    PASSES,
    FRAMES,
    ENDING
} section_t;

static const struct {
    section_t section;
    gboolean repeats;
} sections[CG_LINE_KINDS] = {
    [CG_LINE_ERROR] = {ERRORS, TRUE},       [CG_LINE_BAD_MACHINE_CODE] = {MACHINE_CODE, TRUE},
    [CG_LINE_ASSERTION] = {MESSAGE, FALSE}, [CG_LINE_UNREACHABLE] = {MESSAGE, FALSE},
    [CG_LINE_FATAL] = {MESSAGE, FALSE},     [CG_LINE_SANITIZER] = {MESSAGE, FALSE},
    [CG_LINE_ABORT] = {MESSAGE, FALSE},     [CG_LINE_NO_MEMORY] = {MESSAGE, FALSE},
    [CG_LINE_DUMP] = {DUMP, FALSE},         [CG_LINE_ARGUMENTS] = {ARGUMENTS, FALSE},
    [CG_LINE_PASS] = {PASSES, TRUE},        [CG_LINE_FRAME] = {FRAMES, TRUE},
    [CG_LINE_SIGNAL] = {ENDING, FALSE},     [CG_LINE_STATUS] = {ENDING, FALSE},
    [CG_LINE_EXCEPTION] = {PASSES, TRUE},   [CG_LINE_STUCK] = {ENDING, FALSE},
    [CG_LINE_SLOW] = {ENDING, FALSE},
};

/* An excerpt, while its lines are read. */
typedef struct {
    cg_excerpt_t excerpt;
    section_t section;
    gboolean from_sanitizer;
    cg_crash_context_t context;
} piece_t;

static section_t section_of(const cg_line_t *line)
{
    return line->ending ? ENDING : sections[line->kind].section;
}

static gboolean is_run(const cg_line_t *line)
{
    static cg_pattern_t run = CG_PATTERN("^\\(\\w+\\) +r(?:un)?\\b");
    return cg_pattern_matches(&run, line->text);
}

static gboolean begins_another(const piece_t *piece, const cg_line_t *line)
{
    section_t section = section_of(line);
    if (piece->section == NO_SECTION)
        return FALSE;
    if (line->kind == CG_LINE_PROMPT)
        return TRUE;
    if (line->kind == CG_LINE_FRAME && piece->section == FRAMES)
        return line->frame.number == 0 && !piece->from_sanitizer && !piece->excerpt.is_debugged;
    if (line->kind == CG_LINE_DEBUGGER)
        return is_run(line) || (!piece->excerpt.is_debugged && piece->section >= FRAMES);
    if (section == NO_SECTION)
        return FALSE;
    if (section == MESSAGE && piece->section == MACHINE_CODE)
        return !cg_line_ends_machine_verifier(line);
    return section < piece->section || (section == piece->section && !sections[line->kind].repeats);
}

/* Compilers and build tools print "error:" too. */
static gboolean is_backend_error(const piece_t *piece, const cg_line_t *line)
{
    static cg_pattern_t known =
        CG_PATTERN("(?i)^ran out of registers|^inline assembly| constraint '");
    return *line->function || cg_pattern_matches(&known, line->what) || strstr(line->file, "<") ||
           strstr(line->file, "llc") ||
           (piece->context.command && strstr(piece->context.command, "llc"));
}

/* In a notification mail the title stands alone under "Summary". */
static gboolean is_mail_title(const piece_t *piece, const cg_line_t *line)
{
    while (line > piece->excerpt.begin && !*line[-1].text)
        line--;
    return line > piece->excerpt.begin && g_str_equal(line[-1].text, "Summary");
}

static void extend(piece_t *piece, const cg_line_t *line)
{
    section_t section = section_of(line);
    piece->section = section;
    piece->excerpt.end = line + 1;
    piece->from_sanitizer |= line->kind == CG_LINE_SANITIZER;
    piece->excerpt.has_stack |= section >= DUMP && section <= FRAMES;
    piece->excerpt.has_llvm_output |= !line->in_prose && !is_mail_title(piece, line);
}

static gboolean may_be_title(const cg_line_t *line, const cg_lines_t *lines)
{
    const cg_line_t *last = &lines->lines[lines->count - 1];
    return last->fences ? line->fences % 2 == 0
                        : line == lines->lines && line < last && !*line[1].text;
}

static void close_piece(GArray *excerpts, piece_t *piece, const cg_lines_t *lines)
{
    cg_excerpt_t *excerpt = &piece->excerpt;
    if (piece->section == NO_SECTION)
        return;
    g_auto(cg_crash_t) crash;
    cg_crash_init(&crash, excerpt->begin, (size_t)(excerpt->end - excerpt->begin), &piece->context);
    excerpt->signature = cg_signature_of_crash(&crash);
    excerpt->may_be_title = may_be_title(excerpt->end - 1, lines);
    g_array_append_val(excerpts, *excerpt);
}

/* What the lines of KIND say, if there are any and all agree; else NULL. */
static const char *only_line_of(const cg_lines_t *lines, cg_line_kind_t kind)
{
    const char *found = NULL;
    for (const cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        if (line->kind == kind && found && !g_str_equal(found, line->what))
            return NULL;
        if (line->kind == kind)
            found = line->what;
    }
    return found;
}

static void forget(cg_line_t *line)
{
    line->kind = CG_LINE_OTHER;
    line->text = "";
}

/* A debugger prints the frame at which it stopped, and then that frame again in the trace. */
static void forget_stop(const piece_t *piece, cg_line_t *line)
{
    if (!piece->excerpt.is_debugged || piece->section != FRAMES || line->kind != CG_LINE_FRAME ||
        line->frame.number != 0)
        return;
    cg_line_t *last = line - (line - piece->excerpt.end) - 1;
    if (last->frame.number == 0)
        forget(last);
}

static void read_line(piece_t *piece, const cg_line_t *line)
{
    if (line->kind == CG_LINE_PROMPT) {
        piece->context.command = line->command;
        piece->excerpt.has_command = TRUE;
        return;
    }
    if (line->command && piece->section == NO_SECTION)
        piece->context.mentioned = line->command;
    if (line->kind == CG_LINE_DEBUGGER)
        piece->excerpt.is_debugged = TRUE;
    else if (line->kind == CG_LINE_TRIPLE && piece->section == NO_SECTION)
        piece->context.triple = line->what;
    else if (section_of(line) != NO_SECTION)
        extend(piece, line);
}

static const char *first_mention(const cg_lines_t *lines)
{
    for (const cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        if (line->command)
            return line->kind == CG_LINE_PROMPT && !line->fences ? NULL : line->command;
    }
    return NULL;
}

/* The piece after DONE, which knows what was said since DONE's last line, up to LINE. */
static piece_t next_piece(const piece_t *done, const cg_line_t *line)
{
    piece_t piece = {.excerpt.begin = done->excerpt.end, .context = done->context};
    /* If only a quotation came after the command, its real output is still to come. */
    if (done->excerpt.has_llvm_output)
        piece.context.command = NULL;
    for (const cg_line_t *between = done->excerpt.end; between < line; between++)
        read_line(&piece, between);
    return piece;
}

static GArray *find_excerpts(cg_lines_t *lines)
{
    GArray *excerpts = g_array_new(FALSE, FALSE, sizeof(cg_excerpt_t));
    /* A report may show its module and its command after the crash. */
    piece_t piece = {.excerpt.begin = lines->lines,
                     .context.triple = only_line_of(lines, CG_LINE_TRIPLE),
                     .context.mentioned = first_mention(lines)};
    /* llc names itself only when it crashes, but errors that open its output are its own. */
    const char *arguments = only_line_of(lines, CG_LINE_ARGUMENTS);
    gboolean opens_llc_output = arguments && strstr(arguments, "llc");
    for (cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        opens_llc_output &= line->kind == CG_LINE_ERROR || !*line->text;
        if ((line->kind == CG_LINE_ERROR && !opens_llc_output && !is_backend_error(&piece, line)) ||
            line->kind == CG_LINE_BAD_INPUT || line->kind == CG_LINE_BAD_COMMAND)
            forget(line);
        forget_stop(&piece, line);
        if (begins_another(&piece, line)) {
            close_piece(excerpts, &piece, lines);
            piece = next_piece(&piece, line);
        }
        read_line(&piece, line);
    }
    close_piece(excerpts, &piece, lines);
    return excerpts;
}

GPtrArray *cg_signatures_in(const char *document)
{
    g_autofree char *plain = cg_plain_text(document);
    g_autoptr(cg_lines_t) lines = cg_pasted_lines(plain);
    g_autoptr(GArray) excerpts = find_excerpts(lines);
    return cg_distinct_crashes(excerpts);
}
