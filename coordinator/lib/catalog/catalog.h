/* catalog.h - derives bugs and totals from the store. It prints nothing and plans nothing.
 *
 * A catalog is a read-only snapshot of the whole state as seen from one sweep, usually the latest.
 * Everything in it is borrowed and lives as long as it does. Strings are "" when unset. */
#pragma once

#include "coordinator/lib/catalog/sweep.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/ir/summary.h"
#include "worker/lib/toolchain/toolchain.h"

typedef enum {
    CG_STATUS_NEW, /* first seen in the catalog's sweep */
    CG_STATUS_OPEN,
    CG_STATUS_FIXED,     /* its reproducers pass on that sweep's newest toolchain */
    CG_STATUS_REGRESSED, /* was fixed, and is back in that sweep */
    CG_STATUS_CHANGED,   /* a newer LLVM shows it as another bug, which has taken its place */
    CG_STATUSES
} cg_status_t;

extern const char *const cg_status_names[];
const char *cg_status_name(cg_status_t status);
const char *cg_confirmation_name(cg_confirmation_t confirmation);

/* An LLVM as users name it. Strings are interned. */
typedef struct {
    const char *version;
    const char *revision; /* "" if its build reports none */
} cg_llvm_t;

/* "19.1.7", or "21.0.0git (3b5b5c1ec4a3)". Interned. */
const char *cg_llvm_label(cg_llvm_t llvm);

static inline gboolean cg_llvm_equal(cg_llvm_t a, cg_llvm_t b)
{
    return a.version == b.version && a.revision == b.revision;
}

typedef struct cg_bug cg_bug_t;

/* A finding, and what is known of it. */
typedef struct cg_evidence {
    cg_finding_t *finding; /* without its reproducer: see cg_store_finding() */
    cg_signature_t *signature;
    const cg_backend_t *backend;
    const char *refusal; /* such as "cannot be selected", if selection gave up; else NULL */
    char key[17];        /* the finding's, as hex */
    const cg_examination_t *examination; /* of this very reproducer, or NULL */
    const cg_reduction_t *reduction;     /* one that has a module, or NULL */
    const struct cg_evidence
        *owner; /* under which REDUCTION is stored; often of an earlier build */
    const struct cg_evidence
        *awaited; /* an owner that has yet to be replayed on this build, or NULL */
    const cg_diagnosis_t *diagnosis;         /* of REDUCTION, or NULL */
    cg_ir_summary_t summary;                 /* of REDUCTION, if it has a diagnosis */
    const cg_signature_t *reduced_signature; /* likewise; it may be an earlier stage of the fault */
    /* The evidence whose diagnosis holds for this one: itself, or another whose reduced module
     * fails this way too. Else NULL. */
    const struct cg_evidence *diagnosed;
    /* An older build whose GlobalISel compiles what this one's gives up on, so that it is no gap;
     * or NULL. */
    const cg_toolchain_t *implemented_in;
    const cg_bisection_t *bisections[CG_GOALS]; /* the latest that name it, or NULL */
    GHashTable *folded;                         /* its results on old builds, by build; or NULL */
    guint64 jobs, sweep_jobs; /* that show it: in the whole state, and in the catalog's sweep */
    cg_bug_t *bug;
    gboolean is_merged; /* into BUG, by a mark */
} cg_evidence_t;

/* What the modules that show a bug did under one configuration. */
typedef struct {
    guint32 config;
    guint32 hit, passed, failed_otherwise, not_compiled;
} cg_tally_t;

/* What a bug's reproducers do on one build, from the worst to the best. */
typedef enum {
    CG_PRESENCE_FAILS,
    CG_PRESENCE_CHANGED,
    CG_PRESENCE_UNKNOWN,
    CG_PRESENCE_PASSES,
} cg_presence_state_t;

/* Builds in a row on which a bug does the same. Those that cannot tell are left out. */
typedef struct {
    cg_presence_state_t state;
    const cg_toolchain_t *first, *last;
    guint builds;
} cg_stretch_t;

struct cg_bug {
    char id[CG_ID_LENGTH + 1];
    guint rank; /* its place in the catalog, from 0 */
    char *title;
    cg_verdict_t verdict;
    const char *reason;
    cg_confirmation_t confirmation;
    gboolean is_diagnosed;    /* its verdict, title and rank come from a reduced module */
    gboolean lacks_diagnosis; /* it is listed without one, and other bugs have one */
    char *why;                /* a sentence on its rank; "" for noise */

    GPtrArray *evidence;          /* of cg_evidence_t, never empty; BEST comes first */
    const cg_evidence_t *best;    /* its signature gives the bug's outcome, pass and frames */
    const cg_evidence_t *reduced; /* the best one with a reduction, or NULL */

    guint64 jobs, modules;             /* in the whole state; 0 once its toolchains are pruned */
    guint64 sweep_jobs, sweep_modules; /* in the catalog's sweep */
    guint64 corpus_modules;            /* of SWEEP_MODULES, those that were not grown */
    guint64 sweep_results;         /* of SWEEP_JOBS, those where it was not behind another crash */
    GPtrArray *examples;           /* the first few names of the sweep's modules that show it */
    GPtrArray *targets, *backends; /* interned triples and backend names, sorted */
    GArray *llvms;                 /* of cg_llvm_t: those that show it, oldest first */
    GArray *tallies; /* of cg_tally_t, by configuration; only HIT without CG_CATALOG_GRIDS */

    cg_status_t status;
    cg_llvm_t first, last;
    cg_llvm_t last_good;           /* the last build before FIRST on which it passes */
    cg_llvm_t fixed;               /* where it passes, or for a regressed bug, passed */
    GArray *timeline;              /* of cg_stretch_t, oldest first */
    char *history, *short_history; /* the same in words */
    const cg_toolchain_t
        *regressed_after; /* the last build that passes before one that fails, or NULL */
    const cg_toolchain_t
        *passes_from; /* if the newest build passes, the first since the failures; else NULL */
    const cg_bisection_t *bisections[CG_GOALS]; /* its commits, or why there is none; or NULL */
    guint32 first_sweep, last_sweep; /* 0 if only sweeps without a history record showed it */
    const cg_bug_t *was, *became; /* the bug that it shows as in an older or newer LLVM, or NULL */
    /* Of cg_bug_t: the bugs that the same function shows with the verifier on, and with it off. */
    GPtrArray *with_verifier, *without_verifier;
    /* Of WITHOUT_VERIFIER, the one that this bug's own reproducer shows, and so likely the same
     * fault; or NULL. The rest may be other faults that get the same complaint. */
    const cg_bug_t *unverified;

    gboolean ignored;
    const char *note, *url; /* URL is http or https */
    GArray *links;          /* of cg_match_t: the reports that may be this bug, the surest first */
    gboolean is_reported; /* it is known, and a tracker was linked, so it follows the unreported */
    cg_mark_values_t marked; /* what users set */
    GPtrArray *marks;        /* the keys in CG_TABLE_MARKS that touch it */
    char *qualifier; /* if it was split off another bug, by what, such as "backend arm"; or NULL */
    gboolean is_split_by_cause; /* or by history, and not by a mark */
    gboolean is_split_by_history;
    GPtrArray *join_rules; /* the names of the rules that joined its findings; static */
};

/* Of the jobs of the catalog's sweep that have run. */
typedef struct {
    guint64 jobs;
    guint64 outcomes[CG_OUTCOMES];
    guint64 verdicts[CG_VERDICTS];    /* failing jobs by their bug's verdict */
    guint64 skipped[CG_REASONS];      /* jobs */
    guint64 invalid[CG_REASONS];      /* modules */
    guint64 rechecked, disagreements; /* jobs rerun under stock tools; of those, failures */
    guint64 invalid_for_target;       /* invalid jobs of the other modules */
    GPtrArray *first_invalid;         /* of cg_entry_t: the first few invalid modules, by name */
} cg_totals_t;

typedef struct {
    cg_sweep_t *sweep;
    cg_totals_t totals;
    GPtrArray *bugs;     /* of cg_bug_t, of every verdict; in the order of rank */
    GPtrArray *evidence; /* of cg_evidence_t by finding number; NULL where unused or superseded */
    guint64 generation;  /* of the store, before anything else was read */
    GArray *configs;     /* of cg_config_t by number */
    GArray *toolchains;  /* of cg_toolchain_t: all that were swept or compared, oldest first */
    GPtrArray *filed;    /* of cg_filed_t: the linked reports, by address */
    /* Of cg_history_t: the sweeps before this one, oldest first, and last this one as it is now. */
    GPtrArray *history;
    struct cg_catalog_tables *tables;
} cg_catalog_t;

typedef enum {
    CG_CATALOG_PLAIN = 0,
    CG_CATALOG_GRIDS = 1, /* also tally the jobs that do not show a bug, for cg_bug_grid() */
} cg_catalog_flags_t;

/* SWEEP 0 is the latest. Fails as cg_sweep_load() does if there is none. */
cg_catalog_t *cg_catalog_load(cg_store_t *store, guint32 sweep, cg_catalog_flags_t flags,
                              GError **error);
void cg_catalog_free(cg_catalog_t *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_catalog_t, cg_catalog_free)

/* The history record of the catalog's own sweep. */
static inline const cg_history_t *cg_catalog_record(const cg_catalog_t *catalog)
{
    return catalog->history->pdata[catalog->history->len - 1];
}

/* The record of the sweep before it, or NULL. */
static inline const cg_history_t *cg_catalog_previous(const cg_catalog_t *catalog)
{
    return catalog->history->len > 1 ? catalog->history->pdata[catalog->history->len - 2] : NULL;
}

/* The history record of SWEEP, or NULL unless it is the catalog's sweep or an earlier one. */
const cg_history_t *cg_catalog_record_of(const cg_catalog_t *catalog, guint32 sweep);

/* Whether LINK is ADDRESS, apart from the scheme, case, fragment and last slash. "#123" stands for
 * any address that ends in that number. */
gboolean cg_is_link_to(const char *address, const char *link);

/* The addresses of the reports that are at least likely to be BUG. The array is owned by the
 * caller. */
GPtrArray *cg_bug_addresses(const cg_bug_t *bug);
gboolean cg_bug_has_link(const cg_bug_t *bug, const char *link); /* to one of them */

/* The highest ranked bug that has a finding which once had ID, or NULL. */
cg_bug_t *cg_bug_formerly(const cg_catalog_t *catalog, const char *id);

/* The bug with this id, former id, unique prefix of one, or upstream link. Fails with
 * CG_ERROR_USAGE. */
const cg_bug_t *cg_catalog_find(const cg_catalog_t *catalog, const char *id, GError **error);

/* The highest ranked bug that has a finding with SIGNATURE's id, or NULL. */
const cg_bug_t *cg_catalog_match(const cg_catalog_t *catalog, const cg_signature_t *signature);

/* The bug of a cell's finding number, or NULL. */
const cg_bug_t *cg_catalog_bug_of(const cg_catalog_t *catalog, guint32 finding);

/* False if CELL refers to something that a running sweep stored after the catalog was loaded. */
gboolean cg_catalog_knows(const cg_catalog_t *catalog, const cg_cell_t *cell);

/* The cell that tells why ROW's module is invalid, or NULL if it is valid. A module that is
 * rejected only for some targets or commands is valid. */
const cg_cell_t *cg_catalog_rejection(const cg_catalog_t *catalog, const cg_row_t *row);

/* A cell's configuration; a blank one for an unknown number. */
const cg_config_t *cg_catalog_config(const cg_catalog_t *catalog, guint32 number);

/* The stored toolchain with the id BUILD, or NULL. It may no longer be installed. */
const cg_toolchain_t *cg_catalog_toolchain(const cg_catalog_t *catalog, const char *build);

/* The revision of BUILD, even of a pruned one, or "". Interned. */
const char *cg_catalog_revision(const cg_catalog_t *catalog, const char *build);
cg_llvm_t cg_catalog_llvm(const cg_catalog_t *catalog, const cg_config_t *config);

/* The revision of each of RECORD's builds, or "". Older records do not have them all, so use this
 * and not their member. The array is owned by the caller. */
GPtrArray *cg_history_revisions(const cg_catalog_t *catalog, const cg_history_t *record);

/* Stores the record of the catalog's own sweep, which has finished. */
gboolean cg_history_save(const cg_catalog_t *catalog, cg_store_t *store, GError **error);

/* Replaces what old nightly builds merely repeat by a short record. Counts, statuses and history
 * stay the same. Call it after cg_history_save(). */
gboolean cg_fold_old_builds(cg_catalog_t *catalog, cg_store_t *store, GError **error);

/* Whether SINCE is "N" or "sweep:N", as opposed to a date. */
gboolean cg_names_sweep(const char *since);

/* Sets *RECORD to the sweep of HISTORY that SINCE names, or to the last one that started before
 * that date, or to NULL if there is none so old. Fails with CG_ERROR_USAGE. */
gboolean cg_find_sweep_before(const GPtrArray *history, const char *since,
                              const cg_history_t **record, GError **error);

/* The stored result of REQUEST, or NULL if there is none or its reproducer has been replaced. */
const void *cg_catalog_result(const cg_catalog_t *catalog, const cg_experiment_request_t *request);

/* A request for an experiment on the reproducer of EVIDENCE, with its own build. */
static inline cg_experiment_request_t cg_request_for(cg_experiment_kind_t kind,
                                                     const cg_evidence_t *evidence)
{
    return (cg_experiment_request_t){kind, evidence->finding->number,
                                     evidence->finding->config.build, 0};
}

/* The same for its reduced module, which it must have, on BUILD. */
cg_experiment_request_t cg_request_for_reduced(cg_experiment_kind_t kind,
                                               const cg_evidence_t *evidence, const char *build);

/* Sets *FOUND to the last of TOOLCHAINS whose revision begins with PREFIX, or to NULL. Fails with
 * CG_ERROR_USAGE if several revisions do. */
gboolean cg_find_revision(const GArray *toolchains, const char *prefix,
                          const cg_toolchain_t **found, GError **error);

/* Sets *FOUND to the latest swept build whose id, version or revision is WORD or starts with it, or
 * to NULL. The build EXCEPT, if given, does not count by its version. Fails as cg_find_revision().
 */
gboolean cg_find_swept(const cg_catalog_t *catalog, const char *word, const char *except,
                       const cg_toolchain_t **found, GError **error);

/* The build that "llvm:WORD" names, for every command: the one that --llvm would take, unless the
 * state has not swept that one, and cg_find_swept() gives another. CATALOG may be NULL. */
gboolean cg_find_llvm(const cg_catalog_t *catalog, const char *word, const char *except,
                      cg_toolchain_t *found, GError **error);

/* The description of the latest sweep that has used BUILD and is not pruned, or NULL. With
 * AS_TESTED, of the latest that has compared BUILD with another. */
const cg_sweep_description_t *cg_latest_sweep_with(const cg_catalog_t *catalog, const char *build,
                                                   gboolean as_tested);

/* Whether URL is http or https, and safe to link to. */
gboolean cg_is_web_address(const char *url);

/* Orders LLVM versions such as "9.0.1" and "21.0.0git", as strcmp() does strings. */
int cg_version_compare(const char *a, const char *b);

/* Whether the crash text or an experiment shows EVIDENCE to be no bug. */
gboolean cg_evidence_is_noise(const cg_evidence_t *evidence);

/* Whether the default list has BUG: its verdict is "bug" and it is not ignored. */
gboolean cg_bug_is_listed(const cg_bug_t *bug);

/* The jobs that showed BUG in the sweep of a history RECORD. */
guint64 cg_bug_jobs_in(const cg_bug_t *bug, const cg_history_t *record);

gboolean cg_bug_is_new_or_regressed(const cg_bug_t *bug);

/* The hash of BUG's first bad or fixing commit, or "". */
static inline const char *cg_bug_commit(const cg_bug_t *bug, cg_goal_t goal)
{
    return cg_bisected_hash(bug->bisections[goal]);
}

/* Whether an older build or commit passes BUG, and whether the newest does. */
static inline gboolean cg_bug_is_regression(const cg_bug_t *bug)
{
    return bug->regressed_after || *cg_bug_commit(bug, CG_FIRST_BAD);
}

static inline gboolean cg_bug_is_gone(const cg_bug_t *bug)
{
    return bug->passes_from || *cg_bug_commit(bug, CG_FIXING);
}

/* Whether BUG counts among the bugs of the catalog's sweep. */
gboolean cg_bug_is_of_sweep(const cg_bug_t *bug);

/* BUG's UNVERIFIED if BUG is listed right after it, or NULL. */
const cg_bug_t *cg_bug_leader(const cg_bug_t *bug);

/* Whether the catalog's sweep has used BUILD, which is interned. */
gboolean cg_builds_in_sweep(const cg_catalog_t *catalog, const char *build);

/* A class is those findings of a bug on one build that are likely to share a verdict. */
typedef struct {
    cg_evidence_t *evidence; /* the finding that decides for the class */
    cg_verdict_t verdict;
    const char *reason;
    cg_confirmation_t confirmation;
    const cg_evidence_t *unexamined; /* the first finding that could still change this, or NULL */
} cg_class_t;

/* BUG's classes: the newest build's first, and of those the likeliest to be a real bug first. The
 * array is owned by the caller. */
GArray *cg_bug_classes(const cg_catalog_t *catalog, const cg_bug_t *bug);

/* "O2", an opt pipeline, "PIPELINE | O2", or "as written" for a command with neither. Interned. */
const char *cg_config_level(const cg_config_t *config);

/* One square of a bug's grid. Strings are interned. */
typedef struct {
    cg_llvm_t llvm;
    const char *target; /* cg_config_target() */
    const char *level;  /* cg_config_level() */
    cg_isel_t isel;
    guint32 hit, passed, failed_otherwise, not_compiled;
    gboolean is_pipeline, is_optimized_first;
} cg_square_t;

/* The jobs of the modules that show BUG, as an array of cg_square_t sorted by LLVM, target,
 * selector and level. Owned by the caller. */
GArray *cg_bug_grid(const cg_catalog_t *catalog, const cg_bug_t *bug);

/* Likely duplicates of BUG: they have its reduced module, its cause and pass, or its fix. The array
 * is owned by the caller. */
GPtrArray *cg_bug_lookalikes(const cg_catalog_t *catalog, const cg_bug_t *bug);

/* The finding to show and to replay for BUG, with its reproducer: the reduced module, with its
 * configuration and text, where there is one. Owned by the caller. */
cg_finding_t *cg_bug_reproducer(const cg_bug_t *bug, cg_store_t *store, GError **error);
