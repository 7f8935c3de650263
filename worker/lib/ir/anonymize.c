#include "worker/lib/ir/anonymize.h"

#include "proto/base/pattern.h"
#include "worker/lib/ir/lexer.h"

#define STRING "\"[^\"]*+\""
#define NAME "[-\\w$.]++"

/* The match is the word. */
static cg_pattern_t words = CG_PATTERN(
    /* The target's description, and the constraints of inline asm, are LLVM's words. */
    "(?m)(?:^ *target \\w+ = .*|\"(?:target|tune)-\\w+\"=" STRING "|(?:syncscope|target)\\(" STRING
    "|, " STRING "\\()(*SKIP)(*FAIL)|"
    "(?:%ir\\.|%ir-block\\.|[@%&]|^ *\\$|comdat\\(\\$)\\K(?:" STRING "|" NAME ")|"
    "\\bname: +\\K" NAME "|(?:\\bc)?" STRING "|;.*|^#.*");

static cg_pattern_t meaningless =
    CG_PATTERN("^(?:(?:[afgnvT]|bb|entry)?\\d*|llvm\\..*|subreg\\.\\w+|"
               "(?:bb|const|jump-table|(?:fixed-)?stack)\\.\\d+|c?\"(?:[nx]|\\\\00|\\d)*+\")$");

char **cg_identifying_words(const char *module)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *found = g_ptr_array_new();
    CG_EACH_MATCH (match, cg_pattern_match(&words, module)) {
        char *word = g_match_info_fetch(match, 0);
        if (g_hash_table_add(seen, word) && !cg_pattern_matches(&meaningless, word))
            g_ptr_array_add(found, g_strdup(word));
    }
    g_ptr_array_add(found, NULL);
    return (char **)g_ptr_array_free(found, FALSE);
}

static char *unused_name(const char *module)
{
    for (guint number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("n%u", number);
        if (!strstr(module, name))
            return g_steal_pointer(&name);
    }
}

static char *stand_in(const char *module, const char *word, guint attempt)
{
    /* An array keeps its length, and its zeros. */
    static cg_rewrite_t bytes = {
        CG_PATTERN("(?:^c\"|\"$|\\\\00)(*SKIP)(*FAIL)|\\\\[[:xdigit:]]{2}|\\\\\\\\|(?s:.)"), "x"};
    if (attempt) {
        g_autofree char *name = unused_name(module);
        return attempt == 1 && *word == '"' ? g_strdup_printf("\"%s\"", name) : NULL;
    }
    if (*word == '"')
        return g_strdup("\"\"");
    if (g_str_has_prefix(word, "c\""))
        return cg_rewrite(&bytes, 1, word);
    return *word == ';' || *word == '#' ? g_strdup("") : unused_name(module);
}

char *cg_anonymize_word(const char *module, const char *word, guint attempt)
{
    g_autofree char *replacement = stand_in(module, word, attempt);
    if (!replacement)
        return NULL;
    g_autoptr(GArray) edits = cg_edits_new();
    CG_EACH_MATCH (match, cg_pattern_match(&words, module)) {
        cg_span_t found = cg_match_span(match, 0, module);
        if (cg_span_is(found, word))
            cg_edits_replace(edits, found, "%s", replacement);
    }
    return g_string_free(cg_edits_apply(edits, cg_span_of(module)), FALSE);
}
