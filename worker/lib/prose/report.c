#include "worker/lib/prose/report.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/pasted.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/prose/commands.h"

enum {
    CRASH_LINES_MAX = 300,
    SHORT_LINE_BYTES = 400,
    PROGRAMS_MAX = 8,
    HEAD_LINES_MAX = 12, /* of a declaration, before its "{" or ";" */
};

/* The lines from FIRST up to END. */
struct line_range {
    guint first, end;
};

static char *text_of(char **lines, struct line_range range)
{
    GString *text = g_string_new(NULL);
    for (guint at = range.first; at < range.end; at++)
        g_string_append_c(g_string_append(text, lines[at]), '\n');
    return g_string_free(text, FALSE);
}

/* Where the RUN: lines above the line START begin. Other lines with "#" may be headings. */
static guint first_run_line(char **lines, guint start)
{
    guint first = start;
    for (guint at = start; at-- > 0 && (!*lines[at] || *lines[at] == '#');) {
        if (strstr(lines[at], "RUN:"))
            first = at;
    }
    return first;
}

static char *reported_run_lines(char **lines)
{
    /* Commands are found by their input, which is expected to be IR. */
    static cg_rewrite_t as_ir = {CG_PATTERN("\\.mir\\b"), ".ll"};
    static cg_rewrite_t as_yaml = {CG_PATTERN("(?m)^;"), "#"};
    g_autofree char *text = g_strjoinv("\n", lines);
    g_autofree char *renamed = cg_rewrite(&as_ir, 1, text);
    g_autofree char *commands = cg_reported_command(renamed);
    return cg_rewrite(&as_yaml, 1, commands ? commands : "; RUN: llc %s\n");
}

void cg_take_quoted_mir(char **lines, GPtrArray *modules)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    for (guint at = 0; lines[at]; at++) {
        guint count = cg_count_mir_lines(lines + at);
        if (!count)
            continue;
        struct line_range block = {first_run_line(lines, at), at + count};
        g_ptr_array_add(blocks, text_of(lines, block));
        for (guint i = block.first; i < block.end; i++)
            *lines[i] = '\0';
    }
    g_autofree char *commands = blocks->len ? reported_run_lines(lines) : NULL;
    CG_EACH_POINTER (const char, block, blocks) {
        char *text = g_strconcat(strstr(block, "RUN:") ? "" : commands, block, NULL);
        g_autoptr(GBytes) module = g_bytes_new_take(text, strlen(text));
        if (!g_ptr_array_find_with_equal_func(modules, module, g_bytes_equal, NULL))
            g_ptr_array_add(modules, g_steal_pointer(&module));
    }
}

static cg_pattern_t markup = CG_PATTERN("(?im)^[ \\t>]*(```|~~~)|<(pre|code|br|div)\\b");
static cg_pattern_t document_name =
    CG_PATTERN("(?i)\\.(md|markdown|txt|eml|mbox|html?)(\\.(gz|xz|zst|bz2|lz4))?$");
static cg_pattern_t readme_name = CG_PATTERN("(?i)(^|/)readme[^/]*$");
static cg_pattern_t fence = CG_PATTERN("^\\s*(```|~~~)");
static cg_pattern_t elision = CG_PATTERN("^\\s*(\\.\\.\\.|\\[\\.\\.\\.\\]|\\xe2\\x80\\xa6)\\s*$");
static cg_pattern_t run_line = CG_PATTERN("(?m)^[ \\t]*;+[ \\t]*RUN:");

/* A fence, or the quotes of a string in another language, may share a line with the IR. */
static cg_rewrite_t quotes[] = {
    {CG_PATTERN("(\"\"\"|```|R\"\\w*\\()(?=define |declare |target |; ModuleID)"), "\\1\n"},
    {CG_PATTERN("(?m)^([ \\t]*\\})(?=[\"'`]|\\)\\w*\")"), "\\1\n"},
};

/* A block of IR, and the text before and after it that belongs to it. */
struct block {
    struct line_range ir, before, after;
};

static gboolean is_blank(const char *line)
{
    return !line[strspn(line, " \t")];
}

static gboolean is_comment(const char *line)
{
    return line[strspn(line, " \t")] == ';';
}

/* Blocks are found by IR syntax, not by code fences: mail loses those, and one often holds a
 * whole terminal session. Sets *SUBSTANTIAL if the block defines anything. */
static struct line_range read_block(char **lines, guint start, guint earliest,
                                    gboolean *substantial)
{
    struct line_range ir = {start, start};
    for (guint at = start;
         at > earliest && (is_blank(lines[at - 1]) || is_comment(lines[at - 1]));) {
        if (is_comment(lines[--at]))
            ir.first = at;
    }
    for (guint at = start; lines[at];) {
        if (cg_starts_entity(lines + at)) {
            ir.end = at += cg_count_entity_lines(lines + at, substantial);
        } else if (is_comment(lines[at]) || (at == ir.end && cg_continues_entity(lines[at]))) {
            ir.end = ++at;
        } else if (is_blank(lines[at]) || cg_pattern_matches(&elision, lines[at])) {
            at++;
        } else {
            break;
        }
    }
    return ir;
}

static GArray *find_blocks(char **lines)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    guint count = g_strv_length(lines);
    for (guint at = 0, earliest = 0; at < count; at++) {
        if (!cg_starts_entity(lines + at))
            continue;
        gboolean substantial = FALSE;
        struct line_range ir = read_block(lines, at, earliest, &substantial);
        earliest = ir.end;
        at = ir.end - 1;
        if (!substantial)
            continue;
        struct block block = {ir, {0, ir.first}, {ir.end, count}};
        if (blocks->len) {
            struct block *previous = &g_array_index(blocks, struct block, blocks->len - 1);
            previous->after.end = ir.first;
            block.before = previous->after;
        }
        g_array_append_val(blocks, block);
    }
    return blocks;
}

static gboolean is_crash_output(const cg_line_t *line)
{
    return line->kind != CG_LINE_OTHER && line->kind < CG_LINE_TRIPLE && !line->in_prose;
}

/* What the compiler printed in TEXT, as "; REPORTED: " lines; "" if nothing. */
static char *crash_as_comments(const char *text)
{
    g_autoptr(cg_lines_t) read = cg_pasted_lines(text);
    GString *crash = g_string_new(NULL);
    gsize complete = 0;
    const char *previous = "";
    for (size_t i = 0, kept = 0; i < read->count && kept < CRASH_LINES_MAX; i++) {
        const cg_line_t *line = &read->lines[i];
        if (cg_pattern_matches(&fence, line->text)) {
            g_string_truncate(crash, complete);
            previous = "";
            continue;
        }
        /* The reason for an UNREACHABLE stands on the line before it. */
        if (!complete && line->kind == CG_LINE_UNREACHABLE && *previous)
            g_string_append_printf(crash, "; REPORTED: %s\n", previous);
        previous = line->text;
        if (!*line->text || (!complete && !is_crash_output(line)))
            continue;
        g_string_append_printf(crash, "; REPORTED: %s%s\n", line->indented ? " " : "", line->text);
        kept++;
        if (is_crash_output(line))
            complete = crash->len;
    }
    return g_string_free(g_string_truncate(crash, complete), FALSE);
}

/* Where the sentence that introduces BLOCK starts, as in "Run llc on this:". */
static guint introduction_of(char **lines, const struct block *block)
{
    for (guint at = block->before.end; at > block->before.first; at--) {
        const char *line = lines[at - 1];
        if (is_blank(line) || cg_pattern_matches(&fence, line))
            continue;
        g_autofree char *sentence = g_strchomp(g_strndup(line, SHORT_LINE_BYTES));
        return g_str_has_suffix(sentence, ":") ? at - 1 : block->before.end;
    }
    return block->before.end;
}

/* Text between two blocks belongs to the first, except the sentence that introduces the second.
 * But if the report starts with a command and has no command or crash after its last block, its
 * author writes the text first, so it belongs to the second. */
static void assign_text_to_blocks(char **lines, GArray *blocks)
{
    struct block *all = (struct block *)blocks->data;
    g_autofree char *tail = text_of(lines, all[blocks->len - 1].after);
    g_autofree char *head = text_of(lines, all[0].before);
    g_autofree char *crash = crash_as_comments(tail);
    g_autofree char *last_command = cg_reported_command(tail);
    g_autofree char *first_command = cg_reported_command(head);
    gboolean text_leads = !*crash && !last_command && first_command;
    for (guint i = 1; i < blocks->len; i++) {
        if (!text_leads)
            all[i].before.first = introduction_of(lines, &all[i]);
        all[i - 1].after.end = all[i].before.first;
    }
}

/* A block with no command of its own, such as a reduced version, gets the report's USUAL one. */
static GBytes *module_of(char **lines, const struct block *block, const char *usual)
{
    g_autofree char *before = text_of(lines, block->before);
    g_autofree char *after = text_of(lines, block->after);
    g_autofree char *context = g_strconcat(before, after, NULL);
    g_autofree char *own = cg_reported_command(context);
    g_autofree char *crash = crash_as_comments(context);
    GString *module = g_string_new(NULL);
    for (guint at = block->ir.first; at < block->ir.end; at++) {
        if (!cg_pattern_matches(&elision, lines[at]))
            g_string_append_printf(module, "%s\n", lines[at]);
    }
    if (!cg_pattern_matches(&run_line, module->str))
        g_string_prepend(module, own ? own : usual);
    if (*crash)
        g_string_append_printf(module, "\n%s", crash);
    return g_string_free_to_bytes(module);
}

/* Source code, MIR and manuals quote IR too. PLAIN is DOCUMENT without its markup. */
static gboolean is_report(const char *name, const char *document, const char *plain)
{
    static cg_pattern_t dump =
        CG_PATTERN("(?m)^[ \\t]*(Stack dump:|LLVM ERROR: |UNREACHABLE executed|"
                   "\\S+: .*Assertion .* failed|Assertion failed: )");
    if (cg_pattern_matches(&dump, plain))
        return TRUE;
    return !cg_pattern_matches(&readme_name, name) &&
           (cg_pattern_matches(&document_name, name) || cg_pattern_matches(&markup, document));
}

GPtrArray *cg_report_modules(const char *name, GBytes *document)
{
    GPtrArray *modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *text = cg_bytes_to_string(document);
    if (!cg_may_hold_ir(text))
        return modules;
    g_autofree char *plain = cg_plain_text(text);
    if (!is_report(name, text, plain))
        return modules;
    g_autofree char *unquoted = cg_rewrite(quotes, G_N_ELEMENTS(quotes), plain);
    g_auto(GStrv) lines = g_strsplit(unquoted, "\n", -1);
    cg_take_quoted_mir(lines, modules);
    g_autoptr(GArray) blocks = find_blocks(lines);
    if (!blocks->len)
        return modules;

    assign_text_to_blocks(lines, blocks);
    g_autofree char *usual = cg_reported_command(plain);
    if (!usual)
        usual = cg_implied_command(plain);
    /* Replies quote the report, and a mail has it both as text and as HTML. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CG_EACH (const struct block, block, blocks) {
        g_autoptr(GBytes) module = module_of(lines, block, usual);
        char *key = cg_bytes_to_string(module);
        char *crash = strstr(key, "\n; REPORTED: ");
        if (crash)
            *crash = '\0';
        if (g_hash_table_add(seen, key))
            g_ptr_array_add(modules, g_steal_pointer(&module));
    }
    return modules;
}

gboolean cg_is_ir_with_report(GBytes *text)
{
    static cg_pattern_t no_ir =
        CG_PATTERN("\\n(```|Stack dump:|LLVM ERROR: |\\S*\\$ \\S*(llc|opt)\\b)");
    g_autofree char *string = cg_bytes_to_string(text);
    return cg_pattern_matches(&no_ir, string) && !cg_pattern_matches(&run_line, string);
}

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
        if (end && is_blank(lines[at])) {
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

/* A fence that names C or C++ holds only code, unless it holds a terminal session. */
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
        g_autofree char *program = text_of(lines, (struct line_range){at, at + count});
        if (count && is_c_family(program) &&
            !g_ptr_array_find_with_equal_func(programs, program, g_str_equal, NULL))
            g_ptr_array_add(programs, g_steal_pointer(&program));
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
        plain && is_report(name, text, plain) ? cg_reported_clang_command(plain) : NULL;
    if (!command)
        return 0;
    g_autoptr(GPtrArray) programs = find_programs(plain);
    g_autofree char *crash = crash_as_comments(plain);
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
