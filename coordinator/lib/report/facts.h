/* facts.h - what every format for people says about one bug. */
#pragma once

#include "coordinator/lib/report/phrase.h"

/* What the squares of a bug's grid mean. */
#define CG_GRID_LEGEND                                                                             \
    "3/4: three of the four jobs of its modules hit this bug. ok: all passed. other: none hit "    \
    "it, but some failed in another way."

/* What the CAUSE of a change means, such as "came with the change of LLVM". */
const char *cg_phrase_cause(const char *cause);

/* NAMED's title, or the title of its crash text if KIN has the same. Titles name the operation at
 * fault, which stays when a bug fails in another way. */
const char *cg_title_beside(const cg_bug_t *named, const cg_bug_t *kin);

/* The bugs that BUG's function shows with the verifier on or off, such as "097d05f900 without the
 * verifier"; or "". */
const char *cg_phrase_verifier_twins(const cg_bug_t *bug);

typedef enum {
    CG_FACT_ESSENTIAL,
    CG_FACT_DETAIL, /* may be left out for lack of room */
    CG_FACT_URL,
    CG_FACT_BUG,  /* begins with a bug's id */
    CG_FACT_BUGS, /* a list with commas, whose items begin with a bug's id */
} cg_fact_kind_t;

typedef struct {
    const char *label;
    cg_fact_kind_t kind;
    const char *text; /* one line, never "" */
} cg_fact_t;

/* What there is to say of a bug, as cg_fact_t. Owned by the caller. */
GArray *cg_bug_facts(const cg_report_bug_t *entry);
