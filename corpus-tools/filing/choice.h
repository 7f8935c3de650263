/* choice.h - which findings are worth reducing next. */
#pragma once

#include "corpus-tools/filing/executors.h"

typedef struct {
    const cg_executors_t *executors;
    const json_t *attempts; /* CG_TABLE_REDUCTIONS, or NULL to try again what failed */
    GHashTable *tried;      /* the numbers of the findings that were chosen before */
    gboolean afresh;        /* even what is reduced already */
    gboolean splits;        /* also the findings that may hide another cause */
} cg_choice_t;

/* The evidence of BUGS that is due, which it notes as tried. Every bug's first reduction comes
 * before any second one. The array is owned by the caller. */
GPtrArray *cg_choose_evidence(const cg_choice_t *choice, const GPtrArray *bugs);
