/* phrase.h - the model's values in words, the same in every format.
 * Results are not yet escaped. They are interned, so that callers can nest them and free nothing.
 */
#pragma once

#include "corpus-tools/report/model.h"
#include "proto/base/text.h"

/* Interns TEXT, and frees it. */
const char *cg_phrase_take(char *text);
#define cg_phrase(...) cg_phrase_take(g_strdup_printf(__VA_ARGS__))

/* TEXT as one line. Control characters become \xNN, and bytes that are not UTF-8 become U+FFFD. */
const char *cg_phrase_line(const char *text);

/* "1,200", and "1,200 jobs" for the noun "job". */
#define cg_phrase_number(count) cg_phrase_take(cg_text_count(count))
const char *cg_phrase_count(guint64 count, const char *noun);

/* The first MOST of TEXTS, and how many are left. */
const char *cg_phrase_list(const GPtrArray *texts, guint most);
const char *cg_phrase_backends(const GPtrArray *backends, guint most); /* as LLVM spells them */
const char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most);

const char *cg_phrase_date(gint64 seconds);

/* The bugs that BUG's function shows with the verifier on or off, such as "097d05f900 without the
 * verifier"; or "". */
const char *cg_phrase_verifier_twins(const cg_bug_t *bug);

typedef enum {
    CG_FACT_ESSENTIAL,
    CG_FACT_DETAIL, /* may be left out for lack of room */
    CG_FACT_URL,
    CG_FACT_BUGS, /* a list with commas, whose items begin with a bug's id */
} cg_fact_kind_t;

typedef struct {
    const char *label;
    cg_fact_kind_t kind;
    const char *text; /* one line, never "" */
} cg_fact_t;

/* What there is to say of a bug, as cg_fact_t. Owned by the caller. */
GArray *cg_bug_facts(const cg_report_bug_t *entry);
