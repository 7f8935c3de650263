/* source.h - questions about IR that LLVM has not printed: hand-written, damaged, or quoted among
 * other text. */
#pragma once

#include "proto/base/text.h"
#include "proto/model/outcome.h"

/* A quick test: FALSE if DOCUMENT surely quotes no function or variable. */
gboolean cg_may_hold_ir(const char *document);

/* Whether the first of LINES starts a definition or declaration at the top level of a module. The
 * start may be broken over several lines. */
gboolean cg_starts_entity(char **lines);

/* Whether LINE, which follows a whole definition or declaration, adds to it. */
gboolean cg_continues_entity(const char *line);

/* How many of LINES belong to the definition or declaration that starts on the first. Sets
 * *DEFINES if it is a function with a body or a global variable. */
guint cg_count_entity_lines(char **lines, gboolean *defines);

/* Whether TEXT, past its comments, starts as a module does. */
gboolean cg_starts_as_ir(cg_span_t text);

/* CG_REASON_NO_CODE or CG_REASON_TRUNCATED where that shows without LLVM, else CG_REASON_NONE. */
cg_reason_t cg_module_flaw(GBytes *module);

/* ".bc", ".mir" or ".ll". */
const char *cg_module_extension(GBytes *module);

/* Undoes what editors, terminals and web pages do: TEXT with LF line ends, no colour codes, and no
 * byte-order mark or exotic spaces outside its strings. */
GBytes *cg_clean_text(GBytes *text);

/* The first non-empty string that TEXT gives to KEY, such as triple, datalayout or target-cpu; or
 * NULL. Owned by the caller. */
char *cg_first_value(cg_span_t text, const char *key);

/* The triple that MODULE, text or bitcode, states; or "". Interned. */
const char *cg_stated_triple(GBytes *module);

/* Whether the module BEFORE gives such strings to KEY, and AFTER gives it none of them. */
gboolean cg_loses_values(const char *key, const char *before, const char *after);

enum {
    CG_NESTING_MAX = 1000, /* of brackets, and of named types in each other */
    /* Of metadata nodes or globals that each name the next. Debug information has long chains. */
    CG_CHAIN_MAX = 10000
};

/* Whether TEXT, which need not be valid, is over either limit. LLVM recurses on nesting, and has no
 * limit of its own. */
gboolean cg_ir_is_too_deep(cg_span_t text);
