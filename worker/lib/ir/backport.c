#include "worker/lib/ir/backport.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/float_literals.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/tidy.h"

enum {
    /* It reads "ptr" only under a flag, which turns typed pointers into opaque ones. */
    LLVM_WITH_POINTER_MODES = 14,
    LAST_LLVM_WITH_POINTER_FLAG = 16
};

#define MASKED_ACCESS "@llvm\\.masked\\.(?:load|store|gather|scatter)\\.[^(]*\\("
#define DENORMAL_MODE "\"denormal-fp-math(?:-f32)?\"=\""
#define BEFORE_MASK ", (?=<[^>]* x i1>)"

/* Where in MODULE the parser stopped, or NULL if COMPLAINT is not the parser's. */
static const char *place_in(const char *module, const char *complaint)
{
    static cg_pattern_t position = CG_PATTERN(":(\\d+:\\d+): error: ");
    g_autofree char *numbers = cg_pattern_find(&position, complaint);
    if (!numbers)
        return NULL;
    char *colon = NULL;
    guint64 line = g_ascii_strtoull(numbers, &colon, 10);
    guint64 column = g_ascii_strtoull(colon + 1, NULL, 10);
    cg_span_t rest = cg_span_of(module);
    for (; line > 1 && cg_span_length(rest); line--)
        cg_lex_line(&rest);
    return column && column <= cg_span_length(rest) ? rest.start + column - 1 : NULL;
}

static char *line_around(const char *module, const char *place)
{
    const char *start = place;
    while (start > module && start[-1] != '\n')
        start--;
    return g_strndup(start, strcspn(start, "\n"));
}

static char *replace_matches(const char *source, const char *module, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(source, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, module, -1, 0, replacement, 0, NULL);
}

/* The parser has said which word it does not know. The code depends on a type or a calling
 * convention, so those stay. Without an opcode the module still does not parse. */
static char *without_word(const char *module, const char *place)
{
    g_autofree char *word =
        g_strndup(place, strspn(place, "abcdefghijklmnopqrstuvwxyz_0123456789"));
    cg_token_t token = cg_lex_peek(cg_span_of(word));
    if (!g_ascii_islower(*word) || cg_token_starts_type(token) || g_str_has_suffix(word, "cc") ||
        place == module || !strchr(" (", place[-1]))
        return NULL;
    /* A word such as "errnomem:" is part of an attribute, which then goes as a whole. */
    gboolean is_inner = place[strlen(word)] == ':' || place[-1] == '(';
    g_autofree char *source = g_strdup_printf(
        is_inner ? "\"[^\"]*+\"(*SKIP)(*FAIL)| [a-z_]+\\([^()\\n]*\\b%s\\b[^()\\n]*\\)"
                 : "\"[^\"]*+\"(*SKIP)(*FAIL)| %s(\\((?:[^()\\n]++|(?1))*\\))?(?![\\w.:])",
        word);
    return replace_matches(source, module, "");
}

/* The lanes are those of the last vector type before "splat" on its line. */
static gboolean expand_splat(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer data)
{
    g_autofree char *start = cg_pattern_group(match, "start");
    g_autofree char *lanes = cg_pattern_group(match, "lanes");
    g_autofree char *element = cg_pattern_group(match, "element");
    g_string_append(out, start);
    for (guint64 i = 0, count = g_ascii_strtoull(lanes, NULL, 10); i < count; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "<", element);
    g_string_append_c(out, '>');
    return FALSE;
}

static char *without_splats(const char *module)
{
    static cg_pattern_t splat = CG_PATTERN("(?<start><(?<lanes>\\d{1,4}) x [^<>\\n]*>[^<>\\n]*?)"
                                           "\\bsplat \\((?<element>[^()\\n]*)\\)");
    return g_regex_replace_eval(cg_pattern_regex(&splat), module, -1, 0, 0, expand_splat, NULL,
                                NULL);
}

/* LLVM 22 took the size out of lifetime markers, and made a masked access's alignment an
 * attribute. */
static char *with_older_intrinsics(const char *module, const char *complaint)
{
    static cg_rewrite_t lifetimes[] = {
        {CG_PATTERN("(?m)^(declare .*@llvm\\.lifetime\\.[^(]*\\()(?=ptr)"), "\\1i64, "},
        {CG_PATTERN("(@llvm\\.lifetime\\.[^(]*\\()(?=ptr)"), "\\1i64 -1, "},
    };
    static cg_rewrite_t masked[] = {
        {CG_PATTERN("(?m)^(declare .*" MASKED_ACCESS ".*?ptr[^,]*)" BEFORE_MASK), "\\1, i32, "},
        {CG_PATTERN("(" MASKED_ACCESS ".*?ptr[^,]*?) align (\\d+)( [^,]*)" BEFORE_MASK),
         "\\1\\3, i32 \\2, "},
        {CG_PATTERN("(" MASKED_ACCESS ".*?ptr[^,]*)" BEFORE_MASK), "\\1, i32 1, "},
    };
    if (strstr(complaint, "@llvm.lifetime."))
        return cg_rewrite(lifetimes, G_N_ELEMENTS(lifetimes), module);
    return strstr(complaint, "@llvm.masked.") ? cg_rewrite(masked, G_N_ELEMENTS(masked), module)
                                              : NULL;
}

/* LLVM 23 gave each block of assembly a target, and several lines. */
static char *with_older_module_asm(const char *module)
{
    static cg_rewrite_t blocks[] = {
        {CG_PATTERN("(?m)^module asm\\s*(?:\\((?:\"[^\"]*\"|[^\")])*\\))?\\s*"), "module asm "},
        {CG_PATTERN("(?m)(?:^module asm |\\G(?!\\A))\"[^\"]*\"\\K\\s+(?=\")"), "\nmodule asm "},
    };
    return cg_rewrite(blocks, G_N_ELEMENTS(blocks), module);
}

/* Before LLVM 23 this was two string attributes. It chooses instructions, so it is no hint. */
static char *with_older_denormal_modes(const char *module)
{
    static cg_rewrite_t modes[] = {
        {CG_PATTERN("\\bdenormal_fpenv\\(([\\w|]+), (float: )"),
         "denormal_fpenv(\\1) denormal_fpenv(\\2"},
        {CG_PATTERN("\\bdenormal_fpenv\\(float: ([\\w|]+)\\)"), "\"denormal-fp-math-f32\"=\"\\1\""},
        {CG_PATTERN("\\bdenormal_fpenv\\(([\\w|]+)\\)"), "\"denormal-fp-math\"=\"\\1\""},
        {CG_PATTERN(DENORMAL_MODE "\\w+\\K\\|"), ","},
        {CG_PATTERN(DENORMAL_MODE "(?:preserve|positive)\\K(?=sign|zero)"), "-"},
        {CG_PATTERN(DENORMAL_MODE "[\\w-]+,(?:preserve|positive)\\K(?=sign|zero)"), "-"},
    };
    return cg_rewrite(modes, G_N_ELEMENTS(modes), module);
}

static char *step_at(const char *module, const char *place)
{
    static cg_pattern_t debug_info = CG_PATTERN("^ +#dbg_|^!\\d+ = (?:distinct )?!DI");
    g_autofree char *line = line_around(module, place);
    if (cg_pattern_matches(&debug_info, line)) {
        g_autofree char *stripped = cg_tidy_debug_info(module);
        return cg_tidy_unused(stripped);
    }
    if (g_str_has_prefix(line, "target datalayout"))
        return replace_matches("(?m)^target datalayout = .*\\n", module, "");
    if (g_str_has_prefix(line, "module asm") || line[strspn(line, " ")] == '"')
        return with_older_module_asm(module);
    if (cg_starts_newer_float(place))
        return cg_with_older_floats(module);
    if (g_str_has_prefix(place, "denormal_fpenv("))
        return with_older_denormal_modes(module);
    return g_str_has_prefix(place, "splat ") ? without_splats(module) : without_word(module, place);
}

char *cg_backport(const char *module, const char *complaint)
{
    const char *place = place_in(module, complaint);
    g_autofree char *older =
        place ? step_at(module, place) : with_older_intrinsics(module, complaint);
    return older && !g_str_equal(older, module) ? g_steal_pointer(&older) : NULL;
}

const char *cg_pointer_flag(guint major, GBytes *module)
{
    static cg_pattern_t opaque_pointer =
        CG_PATTERN("(?:\"[^\"]*+\"|;.*)(*SKIP)(*FAIL)|(?<![-\\w.%@!$])ptr(?![-\\w.:$])");
    gsize size = 0;
    const char *text = module ? g_bytes_get_data(module, &size) : NULL;
    return major == LLVM_WITH_POINTER_MODES && size && !cg_is_bitcode(module) &&
                   g_regex_match_full(cg_pattern_regex(&opaque_pointer), text, (gssize)size, 0, 0,
                                      NULL, NULL)
               ? CG_OPAQUE_POINTERS
               : NULL;
}

static void set_flag(GPtrArray *words, const char *flag, gboolean is_wanted)
{
    guint place = 0;
    gboolean is_there = g_ptr_array_find_with_equal_func(words, flag, g_str_equal, &place);
    if (is_there && !is_wanted)
        g_ptr_array_remove_index(words, place);
    else if (is_wanted && !is_there)
        g_ptr_array_add(words, (char *)flag);
}

cg_config_t cg_config_on(const cg_config_t *config, const char *version, GBytes *module)
{
    guint major = (guint)g_ascii_strtoull(version, NULL, 10);
    gboolean knows_flag = major >= LLVM_WITH_POINTER_MODES && major <= LAST_LLVM_WITH_POINTER_FLAG;
    gboolean needs_flag = cg_pointer_flag(major, module) != NULL;
    cg_config_t fitted = *config;
    fitted.llvm = version;
    fitted.stages = NULL;
    for (guint i = 0; i < config->stages->count; i++) {
        const cg_stage_t *stage = cg_stages_at(config->stages, i);
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        for (const char *const *word = stage->argv; *word; word++)
            g_ptr_array_add(words, (char *)*word);
        if (needs_flag || !knows_flag)
            set_flag(words, CG_OPAQUE_POINTERS, needs_flag);
        gboolean is_new = cg_may_use_new_pass_manager(stage, version);
        if (config->verify && cg_config_is_written(config) &&
            is_new != cg_may_use_new_pass_manager(stage, config->llvm)) {
            set_flag(words, "-verify-machineinstrs", TRUE);
            set_flag(words, CG_VERIFY_EACH, is_new);
        }
        g_ptr_array_add(words, NULL);
        fitted.stages = cg_stage(fitted.stages, (const char *const *)words->pdata);
    }
    return fitted;
}
