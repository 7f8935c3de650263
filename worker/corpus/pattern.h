/* pattern.h - regular expressions over bytes, compiled on first use. Thread-safe. */
#pragma once

#include <glib.h>

/* Define as static, with only SOURCE set. */
typedef struct {
    const char *source;
    GRegex *compiled;
} cg_rule_t;

const GRegex *cg_rule_regex(cg_rule_t *pattern);

gboolean cg_rule_matches(cg_rule_t *pattern, const char *text);

/* The first group of the first match, owned by the caller; or NULL. */
char *cg_rule_group(cg_rule_t *pattern, const char *text);
