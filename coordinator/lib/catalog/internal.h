/* internal.h - the steps that build a catalog, shared by this folder's files only. */
#pragma once

#include "coordinator/lib/catalog/changes.h"

struct cg_catalog_tables {
    GHashTable *stored[CG_TABLES]; /* as cg_store_table() gives them */
    GPtrArray *findings;           /* by number */
    GPtrArray *evidence;    /* owns all of it, including superseded evidence, which has no bug */
    GPtrArray *numbered;    /* the same by number, with gaps */
    GPtrArray *taken_over;  /* owns the reductions that are copies of an earlier build's */
    GHashTable *signatures; /* owns those of findings and replays, as GBytes */
    GHashTable *earlier_signatures; /* those of the catalog before, or NULL */
    GHashTable *replayed_builds;    /* that have a stored replay; a set */
    GHashTable *by_key;             /* evidence by its key */
    GHashTable *by_kind;            /* arrays of evidence, by cg_kind_of_failure() */
    GHashTable *by_former_id; /* arrays of evidence, by the id in a signature, mark or record */
    GHashTable *recency;      /* by interned build: a number that is higher if it was swept later */
    GHashTable *revisions;    /* by interned build: its interned revision, if it has one */
    GHashTable *revision_recency; /* as RECENCY, by interned revision */
    guint earlier_builds;         /* the highest RECENCY before the catalog's sweep */
    cg_side_t newest;
};

static inline void cg_add_once(GPtrArray *array, gconstpointer item)
{
    if (!g_ptr_array_find(array, item, NULL))
        g_ptr_array_add(array, (gpointer)item);
}

/* Arrays of pointers by name. */
static inline GHashTable *cg_groups_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

/* Takes NAME over. */
void cg_groups_add(GHashTable *groups, char *name, gconstpointer item);

/* Each file calls only files above it. catalog.c, which is last, runs the steps. */

/* lookup.c; each returns NULL if there is none. */
const void *cg_stored(const cg_catalog_t *catalog, cg_table_t table, guint32 number);
cg_evidence_t *cg_evidence_numbered(const cg_catalog_t *catalog, guint32 finding);
cg_evidence_t *cg_evidence_with_key(const cg_catalog_t *catalog, const char *key);
/* The signature of TEXT, which the catalog owns. */
cg_signature_t *cg_parsed_signature(const cg_catalog_t *catalog, const char *text,
                                    const char *backend);
/* The same for all signatures that may be one failure under different ids. Owned by the caller. */
char *cg_kind_of_failure(const cg_signature_t *signature);
/* The evidence that is the same failure as SIGNATURE, some of it twice. Owned by the caller. */
GPtrArray *cg_evidence_like(const cg_catalog_t *catalog, const cg_signature_t *signature);
void cg_remember_id(cg_catalog_t *catalog, const char *id, cg_evidence_t *evidence);

/* What a finding's reproducers do on a build that was folded. The numbers are stored. */
typedef enum {
    CG_FOLDED_NOTHING,
    CG_FOLDED_SHOWN, /* a job showed it there */
    CG_FOLDED_FAILS,
    CG_FOLDED_PASSES,
} cg_folded_result_t;

static inline cg_folded_result_t cg_folded_result(const cg_evidence_t *evidence, const char *build)
{
    return evidence && evidence->folded
               ? GPOINTER_TO_UINT(g_hash_table_lookup(evidence->folded, build))
               : CG_FOLDED_NOTHING;
}

static inline gboolean cg_is_shown_on(const cg_evidence_t *evidence, const char *build)
{
    return evidence->finding->config.build == build ||
           cg_folded_result(evidence, build) == CG_FOLDED_SHOWN;
}

/* folding.c */
void cg_read_folded(cg_catalog_t *catalog);

/* builds.c */
void cg_builds_read(cg_catalog_t *catalog); /* after cg_history_read() */
/* Older first: by version, then by when they were last swept, then as --llvm named them. */
int cg_builds_compare(const cg_catalog_t *catalog, const cg_side_t *a, const cg_side_t *b);
cg_side_t cg_side_of_evidence(const cg_evidence_t *evidence);
cg_llvm_t cg_llvm_of(const cg_catalog_t *catalog, const cg_toolchain_t *toolchain);
/* Older first: by version, then by when their revisions were last swept. */
int cg_llvm_compare(const cg_catalog_t *catalog, cg_llvm_t a, cg_llvm_t b);

/* joining.c */
/* 0 for a failure that users see; 1 if it needs the verifier; 2 if the verifier that ends the new
 * pass manager's pipeline gave it, which names no pass. */
guint cg_indirectness(const cg_evidence_t *evidence);
/* Such as "cannot be selected", if instruction selection gave up on an operation; else NULL. */
const char *cg_refusal_in(const cg_signature_t *signature);
/* Whether OTHER, of the same function, fails as SOURCE's reduced module does for its target. */
gboolean cg_explains(const cg_evidence_t *source, const cg_evidence_t *other);
/* The one pass of opt that REDUCTION needs, interned; or "". */
const char *cg_guilty_pass(const cg_reduction_t *reduction);
/* The pass of llc in which EVIDENCE crashed, if it is no backend's own, or "". */
const char *cg_crashed_shared_pass(const cg_evidence_t *evidence);
/* The name of the rule by which two diagnosed findings have one cause, or NULL. Static. */
const char *cg_join_rule(const cg_evidence_t *a, const cg_evidence_t *b);
/* On how many backends the reduced module of DIAGNOSED fails. What fails on enough of them is
 * optional, and front ends use it only where it works. */
guint cg_backends_triggered(const cg_evidence_t *diagnosed);
enum {
    CG_OPTIONAL_FROM_BACKENDS = 8
};

/* reproducers.c */
void cg_find_reproducers(const cg_catalog_t *catalog);
/* The same for one failure on any build. Owned by the caller. */
char *cg_failure_name(const cg_evidence_t *evidence);
gboolean cg_fail_in_one_function(const cg_evidence_t *a, const cg_evidence_t *b);

/* titles.c */
char *cg_title_of(const cg_bug_t *bug);

/* bug.c */
cg_bug_t *cg_bug_new(const char *id);
void cg_bug_free(cg_bug_t *bug);
/* Fills in the title, targets, backends and LLVMs, once BEST is known. */
void cg_bug_describe(const cg_catalog_t *catalog, cg_bug_t *bug);
gboolean cg_bug_has_build(const cg_bug_t *bug, const char *build);
const char *cg_evidence_cause(const cg_evidence_t *evidence); /* of its reduction, or "" */

/* marks.c */
/* OWN, with the values of INHERITED where it has none. */
cg_mark_values_t cg_mark_values_over(cg_mark_values_t own, cg_mark_values_t inherited);
/* The qualifier that a mark's SPLIT gives EVIDENCE, or NULL if it stays. Owned by the caller. */
char *cg_split_qualifier(const json_t *split, const cg_evidence_t *evidence);

/* upstream.c: after every bug has its status. */
void cg_link_upstream(cg_catalog_t *catalog);

/* history.c */
void cg_history_read(cg_catalog_t *catalog);
guint32 cg_history_order(const cg_catalog_t *catalog); /* of the catalog's sweep */
/* What MAP, one of a history record's, has for EVIDENCE, or NULL. */
const json_t *cg_history_lookup(const json_t *map, const cg_evidence_t *evidence);
/* The latest earlier record that shows EVIDENCE or calls it superseded, or NULL. */
const cg_history_t *cg_history_last_mention(const cg_catalog_t *catalog,
                                            const cg_evidence_t *evidence);
/* Whether EVIDENCE, which has no cells, lost them to pruning rather than to later results. */
gboolean cg_history_was_pruned(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               gboolean build_has_cells);
/* Whether RECORD's sweep showed BUG. With AS_BUG, findings that it filed as noise do not count,
 * unless a user has set the verdict. */
gboolean cg_bug_is_known_in(const cg_bug_t *bug, const cg_history_t *record, gboolean as_bug);

/* presence.c */
void cg_find_false_gaps(const cg_catalog_t *catalog); /* sets each IMPLEMENTED_IN */
/* The worst that BUG's witnesses do on SIDE. */
cg_presence_t cg_bug_presence(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              const cg_side_t *side);

/* timeline.c */
/* The oldest build on which one of MEMBERS fails and another passes, or NULL. */
const cg_toolchain_t *cg_members_differ(const cg_catalog_t *catalog, const GPtrArray *members);
/* Asks the newest build that has an answer. If that rejects BUG's IR, the verdict is "invalid". If
 * it still fails, BUG is shown by a member that fails there. */
void cg_heed_newest_build(const cg_catalog_t *catalog, cg_bug_t *bug);
/* Fills in BUG's timeline, and all that follows from it. */
void cg_trace_bug(const cg_catalog_t *catalog, cg_bug_t *bug);

/* commits.c */
void cg_read_bisections(const cg_catalog_t *catalog);
/* Those of MEMBERS that came or went with another commit than the first that has one. The array is
 * owned by the caller. */
GPtrArray *cg_members_of_other_commits(const cg_catalog_t *catalog, const GPtrArray *members);
void cg_find_commits(const cg_catalog_t *catalog, cg_bug_t *bug);

/* grouping.c: makes bugs of all evidence, by signature, cause, history and marks. */
void cg_group_findings(cg_catalog_t *catalog);

/* counting.c: reads every row, and drops the evidence that no cell points to any more. */
gboolean cg_count_rows(cg_catalog_t *catalog, cg_store_t *store, cg_catalog_flags_t flags,
                       GError **error);

/* ranking.c */
void cg_rank_bugs(cg_catalog_t *catalog);
guint cg_backend_points(const cg_finding_t *finding); /* more for a more widely used backend */

/* verdict.c */
void cg_verdict_settle(const cg_catalog_t *catalog, cg_bug_t *bug);
void cg_verdict_apply_marks(cg_bug_t *bug); /* again, after MARKED has changed */

/* verifier.c */
void cg_verifier_link(const cg_catalog_t *catalog);

/* status.c: gives every bug its status, and notes in RECORD which were fixed or came back. */
void cg_status_settle(cg_catalog_t *catalog, cg_history_t *record);

/* recording.c: adds the record of the catalog's sweep to its history. */
void cg_history_extend(cg_catalog_t *catalog);
