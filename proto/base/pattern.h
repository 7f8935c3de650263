/* pattern.h - regular expressions for rule tables, compiled on first use. Thread-safe. */
#pragma once

#include "proto/base/text.h"

/* Must be static, and is never freed. It matches bytes, so any text is safe. */
typedef struct {
    const char *source;
    GRegex *compiled;
} cg_pattern_t;

#define CG_PATTERN(text)                                                                           \
    {                                                                                              \
        .source = (text)                                                                           \
    }

typedef struct {
    cg_pattern_t pattern;
    const char *replacement;
} cg_rewrite_t;

GRegex *cg_pattern_regex(cg_pattern_t *pattern);
gboolean cg_pattern_matches(cg_pattern_t *pattern, const char *text);

/* The first match, which borrows TEXT and is owned by the caller; or NULL. */
GMatchInfo *cg_pattern_match(cg_pattern_t *pattern, const char *text);

/* The same for a TEXT that need not end with a NUL. */
GMatchInfo *cg_pattern_match_span(cg_pattern_t *pattern, cg_span_t text);

/* MATCH is FIRST, which one of those two functions gave, and then each later match. */
// NOLINTBEGIN(bugprone-macro-parentheses): MATCH is declared
#define CG_EACH_MATCH(match, first)                                                                \
    for (g_autoptr(GMatchInfo) match = (first); match && g_match_info_matches(match);              \
         g_match_info_next(match, NULL))
// NOLINTEND(bugprone-macro-parentheses)

/* Where in TEXT, which was searched, the numbered GROUP of MATCH lies. */
cg_span_t cg_match_span(const GMatchInfo *match, int group, const char *text);

/* The group NAME of MATCH, or "" if it took no part. Owned by the caller. */
char *cg_pattern_group(const GMatchInfo *match, const char *name);

/* Group 1 of the first match, owned by the caller; or NULL. */
char *cg_pattern_find(cg_pattern_t *pattern, const char *text);

/* Group 1 of every match, as interned strings. */
GPtrArray *cg_pattern_intern_all(cg_pattern_t *pattern, const char *text);

/* TEXT after each of the RULES in turn, owned by the caller. */
char *cg_rewrite(cg_rewrite_t *rules, size_t count, const char *text);
