/* parsers.h - asks LLVM whether a block that a report quotes is IR. Not thread-safe. */
#pragma once

#include "proto/model/config.h"

/* Start with only the first two members set. */
typedef struct {
    const char *llvm; /* the one to ask first, or NULL for the newest */
    cg_limits_t limits;
    GPtrArray *executors;
    gboolean has_installed;
} cg_parsers_t;

void cg_parsers_clear(cg_parsers_t *parsers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_parsers_t, cg_parsers_clear)

/* Sets *REFUSAL, which the caller owns, if there are LLVMs on this host and none parses BLOCK. */
gboolean cg_parsers_try(cg_parsers_t *parsers, GBytes *block, char **refusal, GError **error);
