#include "worker/lib/corpus/lit_conditions.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/lit_directives.h"
#include "worker/lib/corpus/run_lines.h"

enum {
    NESTING_MAX = 32
};

/* A condition such as "asserts && !target={{.*-aix.*}}", while it is evaluated. */
struct condition {
    const GPtrArray *features;
    const char *triple; /* up to LLVM 15, any part of it is a feature too; or "" */
    const char *rest;
    guint depth;
    gboolean is_malformed;
};

/* The features that lit's configuration for LLVM gives a build on Linux. */
static GPtrArray *features_of(const cg_lit_build_t *build)
{
    GPtrArray *features = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *usual =
             CG_WORDS("true", "shell", "native", "system-linux", "default_triple",
                      "object-emission", "can-execute", "thread_support", "llvm-64-bits",
                      G_BYTE_ORDER == G_BIG_ENDIAN ? "host-byteorder-big-endian"
                                                   : "host-byteorder-little-endian");
         *usual; usual++)
        g_ptr_array_add(features, g_strdup(*usual));
    if (build->assertions)
        g_ptr_array_add(features, g_strdup("asserts"));
    g_autofree char *host = g_strndup(build->triple, strcspn(build->triple, "-"));
    g_ptr_array_add(features, g_strconcat("target=", build->triple, NULL));
    g_ptr_array_add(features, g_strconcat("host=", build->triple, NULL));
    g_ptr_array_add(features, g_strconcat("target-", host, NULL));
    g_ptr_array_add(features, g_strconcat(host, "-linux", NULL));
    g_auto(GStrv) architectures = g_strsplit(build->architectures, " ", -1);
    for (char **name = architectures; *name; name++)
        g_ptr_array_add(features, g_strconcat(cg_backend_of(*name), "-registered-target", NULL));
    return features;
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
    CG_EACH_POINTER (const char, feature, condition->features) {
        if (regex && g_regex_match(regex, feature, 0, NULL))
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
static gboolean any_is(gboolean wanted, const cg_lit_directive_t *directive,
                       const GPtrArray *features, const char *triple)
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
    g_autoptr(GArray) directives = cg_lit_directives(module);
    g_autoptr(GPtrArray) features = features_of(build);
    CG_EACH (const cg_lit_directive_t, directive, directives) {
        cg_lit_keyword_t keyword = directive->keyword;
        if ((keyword == CG_LIT_REQUIRES && any_is(FALSE, directive, features, "")) ||
            (keyword == CG_LIT_UNSUPPORTED && any_is(TRUE, directive, features, build->triple)))
            return CG_LIT_NOT_RUN;
        if (keyword == CG_LIT_XFAIL && any_is(TRUE, directive, features, build->triple))
            expectation = CG_LIT_SHOULD_FAIL;
    }
    return expectation;
}
