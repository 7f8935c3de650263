/* internal.h - the steps that build a catalog, shared by this folder's files only. */
#pragma once

#include "coordinator/lib/catalog/changes.h"

/* Of history records and marks. */
enum {
    CG_CATALOG_FORMAT = 1
};

struct cg_catalog_tables {
    json_t *stored[CG_TABLES]; /* the tables that a catalog reads; NULL for the others */
    GPtrArray *findings;       /* by number */
    GPtrArray *evidence;       /* owns all of it, the superseded too, which has no bug */
    GHashTable *by_key;        /* hex key to evidence */
    GHashTable *by_former_id; /* a signature's, a mark's or a record's id to an array of evidence */
    GHashTable *recency;   /* interned build to a number that rises with each build of each sweep */
    GHashTable *revisions; /* interned build to its interned revision, if it has one */
    GHashTable *revision_recency; /* as RECENCY, by interned revision */
    guint earlier_builds;         /* the last such number before the catalog's sweep */
    cg_side_t newest;             /* the build that stands for the catalog's sweep */
};

#define CG_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline void cg_add_once(GPtrArray *array, gconstpointer item)
{
    if (!g_ptr_array_find(array, item, NULL))
        g_ptr_array_add(array, (gpointer)item);
}

/* catalog.c */
/* What TABLE holds for a finding's or a sweep's NUMBER, or NULL. */
const json_t *cg_stored(const cg_catalog_t *catalog, cg_table_t table, guint32 number);
cg_evidence_t *cg_evidence_numbered(const cg_catalog_t *catalog, guint32 finding); /* or NULL */
/* bug.c */
cg_bug_t *cg_bug_new(const char *id);
void cg_bug_free(cg_bug_t *bug);
/* Fills in the title, targets, backends and LLVMs, once BEST is known. */
void cg_bug_describe(const cg_catalog_t *catalog, cg_bug_t *bug);
gboolean cg_bug_is_new_or_regressed(const cg_bug_t *bug); /* new or regressed */
gboolean cg_bug_has_build(const cg_bug_t *bug, const char *build);
const char *cg_evidence_cause(const cg_evidence_t *evidence); /* of its reduction, or "" */

/* builds.c */
void cg_builds_read(cg_catalog_t *catalog); /* needs the earlier history */
/* Older first: by version, then by when they were last swept, then as --llvm named them. */
int cg_builds_compare(const cg_catalog_t *catalog, const cg_side_t *a, const cg_side_t *b);
gboolean cg_builds_in_sweep(const cg_catalog_t *catalog, const char *build);
cg_side_t cg_side_of_evidence(const cg_evidence_t *evidence);

/* revisions.c */
void cg_revisions_read(cg_catalog_t *catalog); /* needs the builds */
/* Older first: by version, then by when their revisions were last swept. */
int cg_llvm_compare(const cg_catalog_t *catalog, cg_llvm_t a, cg_llvm_t b);
cg_llvm_t cg_llvm_of_side(const cg_catalog_t *catalog, const cg_side_t *side);

/* grouping.c: makes bugs of all evidence, by signature, cause and marks. */
void cg_group_findings(cg_catalog_t *catalog);
void cg_group_remember(cg_catalog_t *catalog, const char *id, cg_evidence_t *evidence);
/* The highest ranked bug that holds what ID once stood for, or NULL. */
cg_bug_t *cg_group_heir(const cg_catalog_t *catalog, const char *id);

/* counting.c: reads every row, and drops what no cell points to any more. */
gboolean cg_count_rows(cg_catalog_t *catalog, cg_store_t *store, cg_catalog_flags_t flags,
                       GError **error);

/* verdict.c */
void cg_verdict_settle(const cg_catalog_t *catalog, cg_bug_t *bug);
void cg_verdict_take_marks(cg_bug_t *bug); /* again, after MARKED has changed */
gboolean cg_bug_has_marked_verdict(const cg_bug_t *bug);
void cg_verdict_chores(const cg_catalog_t *catalog, const cg_bug_t *bug, GArray *chores);

/* verifier.c */
void cg_verifier_link(const cg_catalog_t *catalog);

/* ranking.c */
/* BUG's UNVERIFIED if that is in the same part of the list, or NULL. */
const cg_bug_t *cg_bug_leader(const cg_bug_t *bug);
void cg_rank_bugs(cg_catalog_t *catalog);

/* More for a backend that is more widely used. */
guint cg_backend_points(const cg_finding_t *finding);

/* presence.c: what a bug's reproducers do on one build. */
typedef enum {
    CG_PRESENCE_FAILS,
    CG_PRESENCE_CHANGED,
    CG_PRESENCE_UNKNOWN,
    CG_PRESENCE_PASSES,
} cg_presence_state_t;

typedef struct {
    cg_presence_state_t state;
    cg_bug_t *looks_like; /* of a changed failure, the bug that it is there, or NULL */
    const char *title;    /* of a changed failure, interned; else NULL */
} cg_presence_t;

/* Adds the replays that it lacks to CHORES, unless that is NULL. */
cg_presence_t cg_bug_presence(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              const cg_side_t *side, GArray *chores);
char *cg_replay_key(guint32 finding, const char *build);
void cg_chores_add(GArray *chores, cg_chore_kind_t kind, const cg_evidence_t *evidence,
                   const char *build);

/* history.c */
void cg_history_read(cg_catalog_t *catalog);
/* Whether EVIDENCE, which has no cell, lost them to pruning rather than to later results. */
gboolean cg_history_was_pruned(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               gboolean build_has_cells);
/* Gives every bug its status, and adds the record of the catalog's sweep to the history. */
void cg_history_extend(cg_catalog_t *catalog);
/* What RECORD's map NAME has for EVIDENCE, or NULL. */
const json_t *cg_record_member(const json_t *record, const char *name,
                               const cg_evidence_t *evidence);
/* The evidence of a KEY that a record names, or NULL. */
cg_evidence_t *cg_evidence_called(const cg_catalog_t *catalog, const json_t *key);
/* Whether RECORD's sweep showed BUG; with AS_BUG, as more than noise that no user has judged. */
gboolean cg_bug_is_known_in(const cg_bug_t *bug, const json_t *record, gboolean as_bug);

/* status.c: notes in RECORD, the catalog's own, which bugs were fixed, came back or changed. */
void cg_status_settle(cg_catalog_t *catalog, json_t *record);

/* summary.c */
char *cg_catalog_summary(const cg_catalog_t *catalog, const char *store_flags);
