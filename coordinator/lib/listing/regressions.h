/* regressions.h - a comparison of two builds in words, for the terminal and the reports. Results
 * are owned by the caller, but for phrases, which are interned. */
#pragma once

#include "coordinator/lib/catalog/comparison.h"

/* Such as "From LLVM 19.1.7 to 22.1.8: 3 jobs broke and 1 was mended, of 120 compared."
 * Further sentences say what did not count, and what is not known. */
GPtrArray *cg_comparison_sentences(const cg_comparison_t *comparison);

/* Such as "3 jobs of 2 modules, such as new.ll (xtensa, O2)". */
const char *cg_cause_reach(const cg_cause_t *cause);

/* The reduced module of a cause that broke, or NULL. Borrowed. */
const char *cg_cause_reproducer(const cg_cause_t *cause);

/* What is known of that module, as words that introduce it. Static. */
const char *cg_cause_lead(const cg_cause_t *cause);

/* The command that compiles that module, or else the example's, with llc or opt on the PATH. */
const char *cg_cause_command(const cg_cause_t *cause);

/* All of it, as lines for a terminal. */
char *cg_comparison_text(const cg_comparison_t *comparison);

/* All of it, as the member "gate" of a report. */
json_t *cg_comparison_to_json(const cg_comparison_t *comparison);
