/* changes.h - how the bugs differ between two sweeps or two builds of LLVM. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

typedef enum {
    CG_CHANGE_NEW, /* regressed bugs too: their status tells */
    CG_CHANGE_FIXED,
    CG_CHANGE_CHANGED, /* fails on both sides, in different ways */
    CG_CHANGE_SAME,
    CG_CHANGE_UNKNOWN, /* its reproducer does not parse on one side, or was not run there */
    CG_CHANGE_KINDS
} cg_change_kind_t;

const char *cg_change_name(cg_change_kind_t kind);

typedef struct {
    cg_change_kind_t kind;
    const cg_bug_t *bug;
    const cg_bug_t *was; /* the other bug that it shows as on the first side, or NULL */
    const char *cause;   /* static: "llvm", "corpus" (or the matrix), "unknown"; "" if no change */
    const char *remark;  /* static: why it is in this list, if that is not plain; or NULL */
    /* Interned: how its reproducer fails on each side where that is in another way, else NULL. */
    const char *other_titles[2];
} cg_change_t;

/* One side of a comparison: a toolchain, or a sweep and its newest toolchain. */
typedef struct {
    const cg_history_t *record; /* the sweep's history record, or NULL */
    const char *build;          /* interned */
    const char *version;
} cg_side_t;

/* How users name a side. */
#define CG_SWEEP_PREFIX "sweep:"
#define CG_LLVM_PREFIX "llvm:"
/* A bare number up to this one names a sweep if the state has one, and only otherwise an LLVM. */
enum {
    CG_LAST_BARE_SWEEP = 14
};

/* RECORD is one of a catalog's history. */
cg_side_t cg_side_of_record(const cg_history_t *record);

/* The bugs that either side shows, as cg_change_t in the catalog's order. It uses stored
 * replays only; cg_plan_comparison() names those that are missing. From one sweep to the next, the
 * new and the fixed bugs are those whose status became so. Owned by the caller. */
GArray *cg_changes(const cg_catalog_t *catalog, const cg_side_t *from, const cg_side_t *to);

/* Whether the default list has CHANGE: whether it has its BUG or its WAS. */
gboolean cg_change_is_listed(const cg_change_t *change);

typedef struct {
    cg_presence_state_t state;
    cg_bug_t *shows_as;    /* for CHANGED, the bug that it is there, or NULL */
    const char *title;     /* for CHANGED, interned; else NULL */
    gboolean is_hidden;    /* for UNKNOWN: another fault of the module comes first */
    const char *rejection; /* for UNKNOWN: what its IR verifier says of the module, or NULL */
} cg_presence_t;

/* The evidence whose replays on SIDE tell whether BUG is there; none if it was found there, or if
 * replays cannot tell. The array is owned by the caller. */
GPtrArray *cg_bug_witnesses(const cg_catalog_t *catalog, const cg_bug_t *bug,
                            const cg_side_t *side);

/* BUG's members, each an array of the evidence that one failure gave on any build, oldest first.
 * Noise and flaky failures are none. The array is owned by the caller. */
GPtrArray *cg_bug_members(const cg_catalog_t *catalog, const cg_bug_t *bug);
cg_presence_state_t cg_member_presence(const cg_catalog_t *catalog, const GPtrArray *member,
                                       const char *build);

/* The latest bisection of MEMBER, unless it has come back since; or NULL. */
const cg_bisection_t *cg_member_bisection(const cg_catalog_t *catalog, const GPtrArray *member,
                                          cg_goal_t goal);

/* Whether a failure with the signature ID was found on MEMBER's build, in its module or in one that
 * its unreduced module may contain. MEMBER then comes first, so where its reproducer has the other
 * failure, its own is absent. */
gboolean cg_member_precedes(const cg_catalog_t *catalog, const GPtrArray *member, const char *id);

/* Whether the assertions and sanitizers of OTHER are enough to show EVIDENCE. */
gboolean cg_toolchain_can_show(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               const cg_toolchain_t *other);

/* False if BUILD lacks the assertions or sanitizers that may have been needed to show EVIDENCE. */
gboolean cg_can_show(const cg_catalog_t *catalog, const cg_evidence_t *evidence, const char *build);

/* What the stored replay of EVIDENCE on BUILD shows. */
cg_presence_t cg_evidence_presence(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                                   const char *build);

/* The next replay that could change that. Its finding is 0 if there is none. */
cg_experiment_request_t cg_missing_replay(const cg_catalog_t *catalog,
                                          const cg_evidence_t *evidence, const char *build);

/* The worst that BUG's witnesses do on TOOLCHAIN. */
cg_presence_state_t cg_presence_on(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                   const cg_toolchain_t *toolchain);

/* The newest build of the catalog's sweep, which stands for that sweep. */
const cg_side_t *cg_catalog_newest(const cg_catalog_t *catalog);
