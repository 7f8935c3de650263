#include "worker/corpus/pattern.h"

const GRegex *cg_rule_regex(cg_rule_t *pattern)
{
    if (g_once_init_enter(&pattern->compiled))
        g_once_init_leave(&pattern->compiled, g_regex_new(pattern->source, G_REGEX_RAW, 0, NULL));
    return pattern->compiled;
}

gboolean cg_rule_matches(cg_rule_t *pattern, const char *text)
{
    return g_regex_match(cg_rule_regex(pattern), text, 0, NULL);
}

char *cg_rule_group(cg_rule_t *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(cg_rule_regex(pattern), text, 0, &match))
        return NULL;
    return g_match_info_fetch(match, 1);
}
