/* document.c - finds where each crash begins and ends in a log or a report, and counts a repeated
 * one once. */
#include "worker/lib/crash/signature.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "worker/lib/crash/crash.h"
#include "worker/lib/crash/pasted.h"

enum {
    TITLES_MAX = 64, /* each is compared with every excerpt */
};

/* The lines of a document that show one crash, or quote one. */
typedef struct {
    const cg_line_t *begin, *end;
    gboolean has_stack;
    gboolean has_llvm_output; /* not only quotations */
    gboolean has_command;
    gboolean is_debugged;
    gboolean may_be_title; /* it is the document's first line, or stands outside its code blocks */
    cg_signature_t *signature;
} excerpt_t;

static gboolean starts_like(const char *whole, const char *part)
{
    static cg_rewrite_t ellipsis = {CG_PATTERN("(?:[\\s.]|\\xe2\\x80\\xa6)+$|' failed\\.$"), ""};
    g_autofree char *prefix = cg_rewrite(&ellipsis, 1, part);
    return *prefix && g_str_has_prefix(whole, prefix);
}

/* A title may be cut short. */
static gboolean is_title_of_another(const GArray *excerpts, const excerpt_t *title)
{
    CG_EACH (const excerpt_t, other, excerpts) {
        if (other != title && (!other->may_be_title || other->has_stack || other > title) &&
            other->has_llvm_output &&
            (starts_like(other->signature->normalised, title->signature->normalised) ||
             starts_like(other->signature->message, title->signature->message) ||
             title->signature->outcome == CG_SIGNAL))
            return TRUE;
    }
    return FALSE;
}

/* Reports quote their crash in the title and in sentences, and often show its message twice. */
static GArray *without_quotations(const GArray *excerpts)
{
    g_autoptr(GHashTable) shown_in_full = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean any_output = FALSE;
    CG_EACH (const excerpt_t, excerpt, excerpts) {
        any_output |= excerpt->has_llvm_output;
        if (excerpt->has_stack)
            g_hash_table_add(shown_in_full, excerpt->signature->normalised);
    }
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(const excerpt_t *));
    guint titles = 0;
    CG_EACH (const excerpt_t, excerpt, excerpts) {
        gboolean is_quotation = FALSE;
        if (!excerpt->has_stack && !excerpt->has_llvm_output)
            is_quotation = any_output || kept->len;
        else if (!excerpt->has_stack && !excerpt->has_command)
            is_quotation = g_hash_table_contains(shown_in_full, excerpt->signature->normalised) ||
                           (excerpt->may_be_title && titles++ < TITLES_MAX &&
                            is_title_of_another(excerpts, excerpt));
        if (!is_quotation)
            g_array_append_val(kept, excerpt);
    }
    return kept;
}

static gboolean contradict(const char *a, const char *b)
{
    return *a && *b && !g_str_equal(a, b);
}

/* A report may show a crash again in another block, or under a debugger. */
static gboolean shows_again(const excerpt_t *earlier, const excerpt_t *later)
{
    const cg_signature_t *a = earlier->signature;
    const cg_signature_t *b = later->signature;
    if (contradict(a->function, b->function))
        return FALSE;
    if (later->is_debugged && !earlier->is_debugged)
        return cg_signature_same_failure(a, b) ||
               (a->outcome == b->outcome && g_str_equal(a->normalised, b->normalised) && a->opaque);
    return earlier->end[-1].fences != later->end[-1].fences &&
           !contradict(a->command, b->command) && cg_signature_same_failure(a, b);
}

static guint detail_of(const cg_signature_t *signature)
{
    return 4 * !signature->opaque + 2 * (*signature->pass != '\0') + (*signature->frames != NULL);
}

/* Takes the signatures of EXCERPTS, an array of excerpt_t, and returns one for each crash. */
static GPtrArray *distinct_crashes(GArray *excerpts)
{
    g_autoptr(GArray) kept = without_quotations(excerpts);
    GPtrArray *crashes = g_ptr_array_new_with_free_func((GDestroyNotify)cg_signature_free);
    excerpt_t *best = NULL;
    for (guint i = 0; i <= kept->len; i++) {
        excerpt_t *next = i < kept->len ? g_array_index(kept, excerpt_t *, i) : NULL;
        if (best && (!next || !shows_again(best, next))) {
            g_ptr_array_add(crashes, g_steal_pointer(&best->signature));
            best = next;
        } else if (!best || detail_of(next->signature) > detail_of(best->signature)) {
            best = next;
        }
    }
    CG_EACH (excerpt_t, excerpt, excerpts)
        cg_signature_free(g_steal_pointer(&excerpt->signature));
    return crashes;
}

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
    excerpt_t excerpt;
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
    excerpt_t *excerpt = &piece->excerpt;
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
    GArray *excerpts = g_array_new(FALSE, FALSE, sizeof(excerpt_t));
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
    return distinct_crashes(excerpts);
}
