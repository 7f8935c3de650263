#include "proto/base/pattern.h"

GRegex *cg_pattern_regex(cg_pattern_t *pattern)
{
    if (g_once_init_enter(&pattern->compiled)) {
        g_autoptr(GError) error = NULL;
        GRegex *regex = g_regex_new(pattern->source, G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, &error);
        g_assert_no_error(error);
        g_once_init_leave(&pattern->compiled, regex);
    }
    return pattern->compiled;
}

GMatchInfo *cg_pattern_match(cg_pattern_t *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(cg_pattern_regex(pattern), text, 0, &match) ? g_steal_pointer(&match)
                                                                     : NULL;
}

GMatchInfo *cg_pattern_match_span(cg_pattern_t *pattern, cg_span_t text)
{
    g_autoptr(GMatchInfo) match = NULL;
    gboolean is_found = g_regex_match_full(cg_pattern_regex(pattern), text.start,
                                           text.end - text.start, 0, 0, &match, NULL);
    return is_found ? g_steal_pointer(&match) : NULL;
}

cg_span_t cg_match_span(const GMatchInfo *match, int group, const char *text)
{
    int start = 0;
    int end = 0;
    g_match_info_fetch_pos(match, group, &start, &end);
    return (cg_span_t){text + MAX(start, 0), text + MAX(end, 0)};
}

gboolean cg_pattern_matches(cg_pattern_t *pattern, const char *text)
{
    return g_regex_match(cg_pattern_regex(pattern), text, 0, NULL);
}

char *cg_pattern_group(const GMatchInfo *match, const char *name)
{
    char *group = g_match_info_fetch_named(match, name);
    return group ? group : g_strdup("");
}

char *cg_pattern_find(cg_pattern_t *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(pattern, text);
    return match ? g_match_info_fetch(match, 1) : NULL;
}

GPtrArray *cg_pattern_intern_all(cg_pattern_t *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GMatchInfo) match = cg_pattern_match(pattern, text);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_ptr_array_add(found, (char *)g_intern_string(group));
    }
    return found;
}

char *cg_rewrite(cg_rewrite_t *rules, size_t count, const char *text)
{
    char *result = g_strdup(text);
    for (cg_rewrite_t *rule = rules; rule < rules + count; rule++) {
        char *next = g_regex_replace(cg_pattern_regex(&rule->pattern), result, -1, 0,
                                     rule->replacement, 0, NULL);
        if (next) {
            g_free(result);
            result = next;
        }
    }
    return result;
}
