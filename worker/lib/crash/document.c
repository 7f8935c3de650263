/* document.c - finds where each crash begins and ends in a log or a report. */
#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "worker/lib/crash/identity.h"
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
    [CG_LINE_STUCK] = {ENDING, FALSE},      [CG_LINE_SLOW] = {ENDING, FALSE},
};

/* The lines of one crash, or of a quotation of one. */
typedef struct {
    const cg_line_t *begin, *end;
    section_t section;
    gboolean has_stack;
    gboolean has_llvm_output; /* not only quotations */
    gboolean from_sanitizer;
    gboolean has_command;
    cg_crash_context_t context;
    cg_signature_t *signature;
} piece_t;

static section_t section_of(const cg_line_t *line)
{
    return line->ending ? ENDING : sections[line->kind].section;
}

static gboolean begins_another(const piece_t *piece, const cg_line_t *line)
{
    section_t section = section_of(line);
    if (piece->section == NO_SECTION)
        return FALSE;
    if (line->kind == CG_LINE_PROMPT)
        return TRUE;
    if (line->kind == CG_LINE_FRAME && piece->section == FRAMES)
        return line->frame.number == 0 && !piece->from_sanitizer;
    if (section == NO_SECTION)
        return FALSE;
    if (section == MESSAGE && piece->section == MACHINE_CODE)
        return !cg_line_ends_machine_verifier(line);
    return section < piece->section || (section == piece->section && !sections[line->kind].repeats);
}

/* Compilers and build tools print "error:" too. */
static gboolean is_backend_error(const piece_t *piece, const cg_line_t *line)
{
    static cg_pattern_t known = CG_PATTERN("^ran out of registers|^inline assembly| constraint '");
    return *line->function || cg_pattern_matches(&known, line->what) || strstr(line->file, "<") ||
           strstr(line->file, "llc") ||
           (piece->context.command && strstr(piece->context.command, "llc"));
}

/* In a notification mail the title stands alone under "Summary". */
static gboolean is_mail_title(const piece_t *piece, const cg_line_t *line)
{
    while (line > piece->begin && !*line[-1].text)
        line--;
    return line > piece->begin && g_str_equal(line[-1].text, "Summary");
}

static void extend(piece_t *piece, const cg_line_t *line)
{
    section_t section = section_of(line);
    piece->section = section;
    piece->end = line + 1;
    piece->from_sanitizer |= line->kind == CG_LINE_SANITIZER;
    piece->has_stack |= section >= DUMP && section <= FRAMES;
    piece->has_llvm_output |= !line->in_prose && !is_mail_title(piece, line);
}

static void close_piece(GArray *pieces, piece_t *piece)
{
    if (piece->section == NO_SECTION)
        return;
    g_auto(cg_crash_t) crash;
    cg_crash_init(&crash, piece->begin, (size_t)(piece->end - piece->begin), &piece->context);
    piece->signature = cg_signature_of_crash(&crash);
    g_array_append_val(pieces, *piece);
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

static GArray *find_pieces(cg_lines_t *lines)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(piece_t));
    /* A report may show its module after the crash. */
    piece_t piece = {.begin = lines->lines, .context.triple = only_line_of(lines, CG_LINE_TRIPLE)};
    /* llc names itself only when it crashes, but errors that open its output are its own. */
    const char *arguments = only_line_of(lines, CG_LINE_ARGUMENTS);
    gboolean opens_llc_output = arguments && strstr(arguments, "llc");
    for (cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        opens_llc_output &= line->kind == CG_LINE_ERROR || !*line->text;
        if ((line->kind == CG_LINE_ERROR && !opens_llc_output && !is_backend_error(&piece, line)) ||
            line->kind == CG_LINE_BAD_INPUT || line->kind == CG_LINE_BAD_COMMAND)
            forget(line);
        if (begins_another(&piece, line)) {
            close_piece(pieces, &piece);
            /* If only a quotation came after the command, its real output is still to come. */
            const char *command = piece.has_llvm_output ? NULL : piece.context.command;
            piece = (piece_t){.begin = piece.end, .context = {NULL, command, piece.context.triple}};
        }
        if (line->kind == CG_LINE_PROMPT) {
            piece.context.command = line->what;
            piece.has_command = TRUE;
        } else if (line->kind == CG_LINE_TRIPLE && piece.section == NO_SECTION) {
            piece.context.triple = line->what;
        } else if (section_of(line) != NO_SECTION) {
            extend(&piece, line);
        }
    }
    close_piece(pieces, &piece);
    return pieces;
}

/* Reports quote their crash in the title and in sentences, and often show its message twice. */
static gboolean is_repeat(const piece_t *piece, GHashTable *shown_in_full, gboolean any_output)
{
    if (piece->has_stack)
        return FALSE;
    if (!piece->has_llvm_output)
        return any_output;
    return !piece->has_command &&
           g_hash_table_contains(shown_in_full, piece->signature->normalised);
}

GPtrArray *cg_signatures_in(const char *document)
{
    static cg_rewrite_t layouts[] = {
        /* A module extracted from a report keeps its crash in comments. */
        {CG_PATTERN("(?m)^; REPORTED: "), ""},
        /* The dialog of Windows' C library becomes the line that it prints on a console. */
        {CG_PATTERN("Assertion failed!\\s+Program: .*\\s+File: (.*?),?\\s+Line:? (\\d+)\\s+"
                    "Expression: (.*)"),
         "Assertion failed: \\3, file \\1, line \\2"},
    };
    g_autofree char *plain = cg_plain_text(document);
    g_autofree char *text = cg_rewrite(layouts, G_N_ELEMENTS(layouts), plain);
    g_autoptr(cg_lines_t) lines = cg_lines_read(text);
    g_autoptr(GArray) pieces = find_pieces(lines);
    g_autoptr(GHashTable) shown_in_full = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean any_output = FALSE;
    CG_EACH (const piece_t, piece, pieces) {
        any_output |= piece->has_llvm_output;
        if (piece->has_stack)
            g_hash_table_add(shown_in_full, piece->signature->normalised);
    }

    GPtrArray *signatures = g_ptr_array_new_with_free_func((GDestroyNotify)cg_signature_free);
    CG_EACH (const piece_t, piece, pieces) {
        if (is_repeat(piece, shown_in_full, any_output || signatures->len))
            cg_signature_free(piece->signature);
        else
            g_ptr_array_add(signatures, piece->signature);
    }
    return signatures;
}
