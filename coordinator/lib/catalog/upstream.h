/* upstream.h - which of a tracker's reports are which bugs. The links are derived each time, so a
 * later sweep's bugs get theirs too. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "coordinator/lib/store/filed.h"

typedef enum {
    CG_UNRELATED,
    CG_POSSIBLE, /* too weak to call the bug known */
    CG_LIKELY,
    CG_CERTAIN,
} cg_certainty_t;

const char *cg_certainty_name(cg_certainty_t certainty);

typedef struct {
    const cg_filed_t *report;
    cg_certainty_t certainty;
    const char *why; /* static */
} cg_match_t;

/* Whether BUG is reported: a report is at least likely to be it, or a user has given its URL. */
gboolean cg_bug_is_known(const cg_bug_t *bug);

/* Of BUG's links the best, if that is at least likely; else NULL. */
const cg_match_t *cg_bug_link(const cg_bug_t *bug);

/* Whether REPORT is open and its module passes, or is closed and still reproduces. */
gboolean cg_filed_is_outdated(const cg_filed_t *report);
