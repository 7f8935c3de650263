#include "worker/lib/corpus/split_file.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/lit_directives.h"
#include "worker/lib/corpus/shell_words.h"
#include "worker/lib/ir/source.h"

/* Each part reads all commands, so the work grows with the square of this. */
enum {
    PARTS_MAX = 1024
};

/* The directives of one part, while they are picked from the test's. */
struct picking {
    GHashTable *names; /* of all parts */
    const char *name;
    GHashTable *derived; /* the files that its commands have written */
    GString *out;
};

/* The part whose name is the longest tail of the path WORD, or NULL. */
static const char *part_at(const struct picking *picking, const char *word)
{
    const char *part = g_hash_table_lookup(picking->names, word);
    for (const char *slash = word; !part && (slash = strchr(slash, '/'));)
        part = g_hash_table_lookup(picking->names, ++slash);
    return part;
}

/* Appends TOKEN as the part's own test would have it. Returns whether it names the part. */
static gboolean append_token(const struct picking *picking, const cg_shell_token_t *token,
                             GString *pipeline)
{
    static const char *const operators[] = {[CG_SHELL_WORD] = " ",
                                            [CG_SHELL_PIPE] = " |",
                                            [CG_SHELL_INPUT] = " < ",
                                            [CG_SHELL_OUTPUT] = " > "};
    g_string_append(pipeline, operators[token->kind]);
    if (!token->text)
        return FALSE;
    const char *part = *token->text == '-' ? NULL : part_at(picking, token->text);
    gboolean is_own = g_strcmp0(part, picking->name) == 0;
    g_autofree char *other = part ? g_strconcat("%t/", part, NULL) : g_strdup(token->text);
    g_autofree char *word = cg_text_shell_word(is_own ? "%s" : other);
    g_string_append(pipeline, word);
    return is_own || g_hash_table_contains(picking->derived, token->text);
}

/* Keeps the pipeline at TOKEN if it reads the part. Returns the token that ends it. */
static const cg_shell_token_t *pick_pipeline(struct picking *picking, const cg_shell_token_t *token)
{
    g_autoptr(GString) pipeline = g_string_new("RUN:");
    const cg_shell_token_t *first = token;
    gboolean reads_part = FALSE;
    for (gboolean is_checking = FALSE; token->kind != CG_SHELL_END; token++) {
        is_checking |= g_strcmp0(token->text, "FileCheck") == 0;
        reads_part |= append_token(picking, token, pipeline) && !is_checking;
    }
    if (!reads_part)
        return token;
    for (const cg_shell_token_t *at = first + 1; at < token; at++) {
        if (at->text && (at->kind == CG_SHELL_OUTPUT || g_strcmp0(at[-1].text, "-o") == 0) &&
            strcmp(at->text, "-") != 0 && strcmp(at->text, "/dev/null") != 0)
            g_hash_table_add(picking->derived, g_strdup(at->text));
    }
    g_string_append_printf(picking->out, "%s\n", pipeline->str);
    return token;
}

static void pick_line(struct picking *picking, const char *line)
{
    g_autoptr(GArray) tokens = cg_shell_words(line);
    const cg_shell_token_t *token = tokens ? (const cg_shell_token_t *)tokens->data : NULL;
    for (const cg_shell_token_t *first = token; token && token < first + tokens->len; token++)
        token = pick_pipeline(picking, token);
}

static GBytes *part_as_test(const char *name, const char *body, GHashTable *names,
                            const GArray *directives)
{
    static cg_rewrite_t ir_comment = {CG_PATTERN("(?m)^(?=.)"), "; "};
    static cg_rewrite_t mir_comment = {CG_PATTERN("(?m)^(?=.)"), "# "};
    g_autoptr(GHashTable) derived = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    struct picking picking = {names, name, derived, lines};
    CG_EACH (const cg_lit_directive_t, directive, directives) {
        if (directive->keyword == CG_LIT_RUN)
            pick_line(&picking, directive->text);
    }
    gboolean is_run = lines->len > 0;
    CG_EACH (const cg_lit_directive_t, directive, directives) {
        if (is_run && directive->keyword != CG_LIT_RUN)
            g_string_append_printf(lines, "%s: %s\n", cg_lit_keywords[directive->keyword],
                                   directive->text);
    }
    g_autofree char *heading =
        cg_rewrite(g_str_has_suffix(name, ".mir") ? &mir_comment : &ir_comment, 1, lines->str);
    g_autofree char *code = cg_lit_strip(body);
    char *text = g_strconcat(heading, code, NULL);
    return g_bytes_new_take(text, strlen(text));
}

static gboolean runs_split_file(const GArray *directives)
{
    static cg_pattern_t command = CG_PATTERN("(?:^|[\\s;&/])split-file\\s[^;&|]*%s");
    CG_EACH (const cg_lit_directive_t, directive, directives) {
        if (directive->keyword == CG_LIT_RUN && cg_pattern_matches(&command, directive->text))
            return TRUE;
    }
    return FALSE;
}

static void clear_part(gpointer data)
{
    cg_test_part_t *part = data;
    g_free(part->name);
    g_bytes_unref(part->text);
}

GArray *cg_split_file(GBytes *test)
{
    static cg_pattern_t separator = CG_PATTERN("(?m)^(?:.|//)--- (.*\\S)[ \\t]*$\\n?");
    cg_span_t span = cg_span_of_bytes(test);
    if (!memmem(span.start, cg_span_length(span), "split-file", strlen("split-file")))
        return NULL;
    g_autoptr(GArray) directives = cg_lit_directives(test);
    g_autoptr(GBytes) clean = cg_clean_text(test);
    g_autofree char *text = cg_bytes_to_string(clean);
    /* What stands before the first part, and then each one's name and body. */
    g_auto(GStrv) pieces = g_regex_split(cg_pattern_regex(&separator), text, 0);
    guint count = pieces ? g_strv_length(pieces) / 2 : 0;
    if (!count || count > PARTS_MAX || !runs_split_file(directives))
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++)
        g_hash_table_add(names, pieces[2 * i + 1]);
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(cg_test_part_t));
    g_array_set_clear_func(parts, clear_part);
    for (guint i = 0; i < count; i++) {
        const char *name = pieces[2 * i + 1];
        const char *body = pieces[2 * i + 2] ? pieces[2 * i + 2] : "";
        cg_test_part_t part = {g_strdup(name), part_as_test(name, body, names, directives)};
        g_array_append_val(parts, part);
    }
    return parts;
}
