/* phrase.h - the model's values in words, the same in every format.
 * Results are not yet escaped, and owned by the caller. */
#pragma once

#include "corpus-tools/report/model.h"

/* "1,200 jobs" for the noun "job". */
char *cg_phrase_count(guint64 count, const char *noun);

/* The first MOST of TEXTS, and how many are left. */
char *cg_phrase_list(const GPtrArray *texts, guint most);
char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most);

char *cg_phrase_date(gint64 seconds);

/* The bugs that BUG's function shows with the verifier on or off, such as "097d05f900 without the
 * verifier"; or "". */
char *cg_phrase_verifier_twins(const cg_bug_t *bug);

typedef enum {
    CG_FACT_ESSENTIAL,
    CG_FACT_DETAIL, /* may be left out for lack of room */
    CG_FACT_URL,
    CG_FACT_BUGS, /* a list with commas, whose items begin with a bug's id */
} cg_fact_kind_t;

typedef struct {
    const char *label;
    cg_fact_kind_t kind;
    char *text; /* valid UTF-8, never "" */
} cg_fact_t;

/* What there is to say of a bug, as cg_fact_t. */
GArray *cg_bug_facts(const cg_report_bug_t *entry);
