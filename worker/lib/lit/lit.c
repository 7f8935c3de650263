#include "worker/lib/lit/lit.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/lit/shell.h"

enum {
    DEFINITIONS_MAX = 256,
    EXPANDED_MAX_BYTES = 64 << 10,
    NESTING_MAX = 32,
    /* Each part reads all commands, so the work grows with the square of this. */
    PARTS_MAX = 1024,
};

typedef enum {
    RUN,
    XFAIL,
    REQUIRES,
    UNSUPPORTED,
} keyword_t;

typedef struct {
    keyword_t keyword;
    char *text; /* with its continuations, and after the substitutions of DEFINE: lines */
} directive_t;

static const char *const keywords[] = {"RUN", "XFAIL", "REQUIRES", "UNSUPPORTED", NULL};

#define DIRECTIVE "(?m)^[ \\t;#/]*+(RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|REDEFINE):(.*)"
static cg_pattern_t definition = CG_PATTERN("^\\s*(%\\{[\\w:-]+\\})\\s*=\\s*(.*)$");
/* Both branches of lit's "%if feature %{ ... %} %else %{ ... %}" are taken. */
static cg_rewrite_t conditional = {CG_PATTERN("%if\\s[^%]*%\\{|%else\\s*%\\{|%\\}"), ";"};

struct parser {
    GArray *directives;
    GPtrArray *names, *values; /* lit's substitutions, oldest first */
};

static void define(struct parser *parser, const char *line)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(&definition, line);
    if (!match)
        return;
    g_autofree char *name = g_match_info_fetch(match, 1);
    guint at = 0;
    if (g_ptr_array_find_with_equal_func(parser->names, name, g_str_equal, &at)) {
        g_free(parser->values->pdata[at]);
        parser->values->pdata[at] = g_match_info_fetch(match, 2);
    } else if (parser->names->len < DEFINITIONS_MAX) {
        g_ptr_array_add(parser->names, g_steal_pointer(&name));
        g_ptr_array_add(parser->values, g_match_info_fetch(match, 2));
    }
}

static void substitute(GString *line, const char *name, const char *value)
{
    for (gsize from = 0; line->len < EXPANDED_MAX_BYTES && strstr(line->str + from, name);) {
        gssize at = strstr(line->str + from, name) - line->str;
        g_string_insert(g_string_erase(line, at, (gssize)strlen(name)), at, value);
        from = (gsize)at + strlen(value);
    }
}

static char *expand(const struct parser *parser, GString *line)
{
    for (guint i = parser->names->len; i-- > 0;)
        substitute(line, parser->names->pdata[i], parser->values->pdata[i]);
    g_autofree char *valid = g_utf8_make_valid(line->str, -1);
    return cg_rewrite(&conditional, g_str_has_prefix(g_strchug(valid), "%if") ? 1 : 0, valid);
}

static void add_directive(struct parser *parser, const char *keyword, GString *line)
{
    guint index = 0;
    if (cg_words_find(keywords, keyword, &index))
        CG_ADD_ROW(parser->directives, directive_t, index, expand(parser, line));
    else
        define(parser, line->str);
    g_string_truncate(line, 0);
}

static void clear_directive(gpointer directive)
{
    g_free(((directive_t *)directive)->text);
}

/* The lines of the text TEST that speak to lit, in order, as directive_t. */
static GArray *directives_of(GBytes *test)
{
    static cg_pattern_t directive = CG_PATTERN(DIRECTIVE "|^[ \\t;#/]*+END\\.[ \\t]*$");
    g_autoptr(GBytes) text = cg_clean_text(test);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL); /* the directive so far, while it is continued */
    struct parser parser = {g_array_new(FALSE, FALSE, sizeof(directive_t)), names, values};
    g_array_set_clear_func(parser.directives, clear_directive);
    CG_EACH_MATCH (match, cg_pattern_match_span(&directive, cg_span_of_bytes(text))) {
        /* "END." has no groups, and ends the directives. */
        if (g_match_info_get_match_count(match) == 1)
            break;
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_string_append(line, g_strstrip(groups[2]));
        if (g_str_has_suffix(groups[2], "\\"))
            line->str[line->len - 1] = ' ';
        else
            add_directive(&parser, groups[1], line);
    }
    if (line->len)
        add_directive(&parser, "RUN", line);
    return parser.directives;
}

gboolean cg_may_have_run_lines(GBytes *module)
{
    cg_span_t text = cg_span_of_bytes(module);
    return text.start && !cg_is_bitcode(module) &&
           memmem(text.start, cg_span_length(text), "RUN:", strlen("RUN:"));
}

const char *cg_triple_as_written(const cg_config_t *command, GBytes *module, const char *host)
{
    for (const cg_stage_t *stage = command->stages; stage; stage = stage->previous) {
        const char *triple = cg_written_config(stage).triple;
        if (*triple)
            return triple;
    }
    g_autofree char *stated = cg_first_value(cg_span_of_bytes(module), "triple");
    return g_intern_string(stated ? stated : host);
}

GArray *cg_run_lines(GBytes *module, guint *unusable)
{
    g_autoptr(cg_script_t) script = cg_script_new();
    if (cg_may_have_run_lines(module)) {
        g_autoptr(GArray) directives = directives_of(module);
        CG_EACH (const directive_t, directive, directives) {
            if (directive->keyword == RUN)
                cg_script_add_line(script, directive->text);
        }
    }
    GArray *configs = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gboolean is_mir = cg_is_mir(cg_span_of_bytes(module));
    CG_EACH (cg_config_t, config, script->commands) {
        config->stages = cg_stages_reading_mir(config->stages, is_mir);
        if (!config->stages)
            script->unusable++;
        else if (g_hash_table_add(seen, (gpointer)config->stages))
            g_array_append_val(configs, *config);
    }
    *unusable = script->unusable;
    return configs;
}

/* A condition such as "asserts && !target={{.*-aix.*}}", while it is evaluated. */
struct condition {
    char **features;
    const char *triple; /* up to LLVM 15, any part of it is a feature too; or "" */
    const char *rest;
    guint depth;
    gboolean is_malformed;
};

/* The features that lit's configuration for LLVM gives a build on Linux. */
static char **features_of(const cg_lit_build_t *build)
{
    g_autofree char *host = g_strndup(build->triple, strcspn(build->triple, "-"));
    g_autoptr(GString) features =
        g_string_new("true shell native system-linux default_triple object-emission can-execute "
                     "thread_support llvm-64-bits");
    g_string_append_printf(features,
                           " host-byteorder-%s-endian target=%s host=%s target-%s %s-linux%s",
                           G_BYTE_ORDER == G_BIG_ENDIAN ? "big" : "little", build->triple,
                           build->triple, host, host, build->assertions ? " asserts" : "");
    g_auto(GStrv) architectures = g_strsplit(build->architectures, " ", -1);
    for (char **name = architectures; *name; name++)
        g_string_append_printf(features, " %s-registered-target", cg_backend_of(*name));
    return g_strsplit(features->str, " ", -1);
}

/* In NAME, what stands between "{{" and "}}" is a regular expression. */
static gboolean has_feature(const struct condition *condition, const char *name)
{
    static cg_rewrite_t quoting[] = {
        {CG_PATTERN("\\{\\{(.+?)\\}\\}"), "\\\\E(?:\\1)\\\\Q"},
        {CG_PATTERN(".+"), "^\\\\Q\\0\\\\E$"},
    };
    g_autofree char *source = cg_rewrite(quoting, G_N_ELEMENTS(quoting), name);
    g_autoptr(GRegex) regex = g_regex_new(source, 0, 0, NULL);
    for (char **feature = condition->features; regex && *feature; feature++) {
        if (g_regex_match(regex, *feature, 0, NULL))
            return TRUE;
    }
    return strstr(condition->triple, name) != NULL;
}

static gboolean take(struct condition *condition, const char *token)
{
    condition->rest += strspn(condition->rest, " \t");
    gboolean is_next = g_str_has_prefix(condition->rest, token);
    condition->rest += is_next ? strlen(token) : 0;
    return is_next;
}

/* NOLINTBEGIN(misc-no-recursion): parentheses nest, to NESTING_MAX. */
static gboolean read_disjunction(struct condition *condition);

static gboolean read_operand(struct condition *condition)
{
    static cg_pattern_t identifier = CG_PATTERN("^((?:[-+=.\\w]|\\{\\{.+?\\}\\})+)");
    gboolean negated = FALSE;
    while (take(condition, "!"))
        negated = !negated;
    if (condition->depth < NESTING_MAX && take(condition, "(")) {
        condition->depth++;
        gboolean value = read_disjunction(condition);
        condition->depth--;
        condition->is_malformed |= !take(condition, ")");
        return value != negated;
    }
    g_autofree char *name = cg_pattern_find(&identifier, condition->rest);
    condition->is_malformed |= !name;
    condition->rest += name ? strlen(name) : 0;
    return name && has_feature(condition, name) != negated;
}

static gboolean read_disjunction(struct condition *condition)
{
    gboolean any = FALSE;
    do {
        gboolean all = read_operand(condition);
        while (take(condition, "&&"))
            all &= read_operand(condition);
        any |= all;
    } while (take(condition, "||"));
    return any;
}
/* NOLINTEND(misc-no-recursion) */

/* Whether any of the conditions in DIRECTIVE's list has the value WANTED. */
static gboolean any_is(gboolean wanted, const directive_t *directive, char **features,
                       const char *triple)
{
    g_auto(GStrv) list = g_strsplit(directive->text, ",", -1);
    for (char **item = list; *item; item++) {
        struct condition condition = {features, triple, .rest = g_strstrip(*item)};
        gboolean holds = g_str_equal(*item, "*") || (read_disjunction(&condition) &&
                                                     !condition.is_malformed && !*condition.rest);
        if (**item && holds == wanted)
            return TRUE;
    }
    return FALSE;
}

cg_lit_expectation_t cg_lit_expectation(GBytes *module, const cg_lit_build_t *build)
{
    cg_lit_expectation_t expectation = CG_LIT_SHOULD_PASS;
    if (!cg_may_have_run_lines(module))
        return expectation;
    g_autoptr(GArray) directives = directives_of(module);
    g_auto(GStrv) features = features_of(build);
    CG_EACH (const directive_t, directive, directives) {
        keyword_t keyword = directive->keyword;
        if ((keyword == REQUIRES && any_is(FALSE, directive, features, "")) ||
            (keyword == UNSUPPORTED && any_is(TRUE, directive, features, build->triple)))
            return CG_LIT_NOT_RUN;
        if (keyword == XFAIL && any_is(TRUE, directive, features, build->triple))
            expectation = CG_LIT_SHOULD_FAIL;
    }
    return expectation;
}

/* The directives of one part, while they are picked from the test's. */
struct part_script {
    GHashTable *names; /* of all parts */
    const char *name;
    GHashTable *derived; /* the files that its commands have written */
    GString *out;
};

/* The part whose name is the longest tail of the path WORD, or NULL. */
static const char *part_at(const struct part_script *script, const char *word)
{
    const char *part = g_hash_table_lookup(script->names, word);
    for (const char *slash = word; !part && (slash = strchr(slash, '/'));)
        part = g_hash_table_lookup(script->names, ++slash);
    return part;
}

/* Appends TOKEN as the part's own test would have it. Returns whether it names the part. */
static gboolean append_token(const struct part_script *script, const cg_shell_token_t *token,
                             GString *pipeline)
{
    static const char *const operators[] = {[CG_SHELL_WORD] = " ",
                                            [CG_SHELL_PIPE] = " |",
                                            [CG_SHELL_INPUT] = " < ",
                                            [CG_SHELL_OUTPUT] = " > "};
    g_string_append(pipeline, operators[token->kind]);
    if (!token->text)
        return FALSE;
    const char *part = *token->text == '-' ? NULL : part_at(script, token->text);
    gboolean is_own = g_strcmp0(part, script->name) == 0;
    g_autofree char *other = part ? g_strconcat("%t/", part, NULL) : g_strdup(token->text);
    g_autofree char *word = cg_text_shell_word(is_own ? "%s" : other);
    g_string_append(pipeline, word);
    return is_own || g_hash_table_contains(script->derived, token->text);
}

/* Keeps the pipeline at TOKEN if it reads the part. Returns the token that ends it. */
static const cg_shell_token_t *pick_pipeline(struct part_script *script,
                                             const cg_shell_token_t *token)
{
    g_autoptr(GString) pipeline = g_string_new("RUN:");
    const cg_shell_token_t *first = token;
    gboolean reads_part = FALSE;
    for (gboolean is_checking = FALSE; token->kind != CG_SHELL_END; token++) {
        is_checking |= g_strcmp0(token->text, "FileCheck") == 0;
        reads_part |= append_token(script, token, pipeline) && !is_checking;
    }
    if (!reads_part)
        return token;
    for (const cg_shell_token_t *at = first + 1; at < token; at++) {
        if (at->text && (at->kind == CG_SHELL_OUTPUT || g_strcmp0(at[-1].text, "-o") == 0) &&
            strcmp(at->text, "-") != 0 && strcmp(at->text, "/dev/null") != 0)
            g_hash_table_add(script->derived, g_strdup(at->text));
    }
    g_string_append_printf(script->out, "%s\n", pipeline->str);
    return token;
}

static void pick_line(struct part_script *script, const char *line)
{
    g_autoptr(GArray) tokens = cg_shell_words(line);
    const cg_shell_token_t *token = tokens ? (const cg_shell_token_t *)tokens->data : NULL;
    for (const cg_shell_token_t *first = token; token && token < first + tokens->len; token++)
        token = pick_pipeline(script, token);
}

static GBytes *part_as_test(const char *name, const char *body, GHashTable *names,
                            const GArray *directives)
{
    static cg_rewrite_t blank_directives = {CG_PATTERN(DIRECTIVE), ""};
    static cg_rewrite_t ir_comment = {CG_PATTERN("(?m)^(?=.)"), "; "};
    static cg_rewrite_t mir_comment = {CG_PATTERN("(?m)^(?=.)"), "# "};
    g_autoptr(GHashTable) derived = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    struct part_script script = {names, name, derived, lines};
    CG_EACH (const directive_t, directive, directives) {
        if (directive->keyword == RUN)
            pick_line(&script, directive->text);
    }
    gboolean is_run = lines->len > 0;
    CG_EACH (const directive_t, directive, directives) {
        if (is_run && directive->keyword != RUN)
            g_string_append_printf(lines, "%s: %s\n", keywords[directive->keyword],
                                   directive->text);
    }
    g_autofree char *heading =
        cg_rewrite(g_str_has_suffix(name, ".mir") ? &mir_comment : &ir_comment, 1, lines->str);
    g_autofree char *code = cg_rewrite(&blank_directives, 1, body);
    char *text = g_strconcat(heading, code, NULL);
    return g_bytes_new_take(text, strlen(text));
}

static gboolean runs_split_file(const GArray *directives)
{
    static cg_pattern_t command = CG_PATTERN("(?:^|[\\s;&/])split-file\\s[^;&|]*%s");
    CG_EACH (const directive_t, directive, directives) {
        if (directive->keyword == RUN && cg_pattern_matches(&command, directive->text))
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
    g_autoptr(GArray) directives = directives_of(test);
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
        CG_ADD_ROW(parts, cg_test_part_t, g_strdup(name),
                   part_as_test(name, body, names, directives));
    }
    return parts;
}

const char *cg_triple_in_commands(const GArray *commands)
{
    CG_EACH (const cg_config_t, command, commands) {
        if (*command->triple)
            return command->triple;
    }
    return "";
}
