/* store.h - all state, in Redis. Not thread-safe.
 *
 * Every write can be repeated without effect, so each call waits for a Redis that restarts, loads
 * or is full, for as long as --redis-wait allows, and then fails with CG_ERROR_ENVIRONMENT.
 * A damaged record is named on stderr and read as if it were absent. Large reads are paged.
 * Results are owned by the caller. */
#pragma once

#include "coordinator/lib/store/bisection.h"
#include "coordinator/lib/store/records.h"
#include "proto/model/check.h"
#include "proto/model/entry.h"
#include "proto/model/growth.h"
#include "proto/settings/settings.h"
#include "worker/lib/coverage/census.h"
#include "worker/lib/experiments/experiment.h"
#include "worker/lib/toolchain/copies.h"

typedef struct cg_store cg_store_t;

/* A state with fewer findings is quick to read whole, so every command checks it for damage. */
enum {
    CG_MANY_FINDINGS = 200
};

typedef enum {
    CG_STORE_EXISTING, /* fails with CG_ERROR_INPUT, and makes nothing, if there is no state */
    CG_STORE_CREATE,   /* also removes damaged records, so that they are made anew */
} cg_store_mode_t;

/* Connects as CG_STORE_SETTINGS say, starting the private server if needed. Does not wait for a
 * Redis that is unreachable from the start. */
cg_store_t *cg_store_open(const cg_settings_t *settings, cg_store_mode_t mode, GError **error);
void cg_store_close(cg_store_t *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_store_t, cg_store_close)

/* The flags that lead cgcorpus to this state, each after a space and without a password; "" for
 * the default. Borrowed. */
const char *cg_store_flags(const cg_store_t *store);

/* Where the copies of builds lie: in the state folder, also under --redis. Borrowed. */
const char *cg_store_copies_folder(const cg_store_t *store);

/* How many damaged records have been met. */
guint cg_store_damage(const cg_store_t *store);

/* Waiting for Redis ends with CG_ERROR_STOPPED once *FLAG is set. */
void cg_store_set_interrupt(cg_store_t *store, const volatile int *flag);

/* Configurations and findings are numbered from 1, in the order in which they first came. */
gboolean cg_store_number_configs(cg_store_t *store, const cg_config_t *configs, guint count,
                                 guint32 *numbers, GError **error);
gboolean cg_store_number_findings(cg_store_t *store, const guint64 *keys, guint count,
                                  guint32 *numbers, GError **error);

/* An array of cg_config_t indexed by number; unused numbers hold blanks. */
GArray *cg_store_configs(cg_store_t *store, GError **error);

/* An array of cg_finding_t without reproducers, indexed by number; unused numbers hold NULL. */
GPtrArray *cg_store_findings(cg_store_t *store, GError **error);

/* One finding with its reproducer, read together so that they match. */
cg_finding_t *cg_store_finding(cg_store_t *store, guint32 number, GError **error);

/* Deletes FINDINGS (of cg_finding_t) with their experiments, and the REPLAYS with these keys. */
gboolean cg_store_forget(cg_store_t *store, const GPtrArray *findings, const GPtrArray *replays,
                         GError **error);

/* A piece to append to a module's row. */
typedef struct {
    cg_hash_t module;
    GBytes *piece;
} cg_row_piece_t;

/* Stores FINDINGS (of cg_finding_t, numbered; the lighter of two is kept) and PIECES (of
 * cg_row_piece_t); either may be NULL. No stored cell ever points to a finding that is not stored.
 */
gboolean cg_store_commit(cg_store_t *store, const GPtrArray *findings, const GArray *pieces,
                         GError **error);

/* The stored rows of COUNT modules, as GBytes in their order; empty where there is none. */
GPtrArray *cg_store_rows(cg_store_t *store, const cg_hash_t *modules, guint count, GError **error);

/* Calls VISIT exactly once for every stored row, until it fails. */
typedef gboolean (*cg_row_visitor_t)(const cg_hash_t *module, const void *row, size_t size,
                                     gpointer data, GError **error);
gboolean cg_store_each_row(cg_store_t *store, cg_row_visitor_t visit, gpointer data,
                           GError **error);

/* A sweep is a corpus, toolchains and a matrix. A run is one attempt at one part of it. */
typedef struct {
    guint32 sweep, run; /* both counted from 1 across the whole state */
    gboolean resumed;
} cg_run_id_t;

/* Joins the latest sweep with IDENTITY, unless PART of it is already complete; else starts a new
 * one, described by SWEEP. Either way it becomes the latest sweep. */
gboolean cg_store_begin_run(cg_store_t *store, const char *identity, guint part, guint parts,
                            const cg_sweep_description_t *sweep, cg_run_id_t *id, GError **error);

/* Replaces the run's stored progress. */
gboolean cg_store_update_run(cg_store_t *store, const cg_run_id_t *id,
                             const cg_run_progress_t *progress, GError **error);

/* Stores ENTRIES (of cg_entry_t) as block BLOCK, from 0, of a run's corpus listing. */
gboolean cg_store_put_listing(cg_store_t *store, guint32 run, guint32 block,
                              const GPtrArray *entries, GError **error);

/* The number of the sweep that was started or resumed last, or 0. If that is damaged, the newest
 * whole one stands in. */
gboolean cg_store_latest_sweep(cg_store_t *store, guint32 *sweep, GError **error);

/* One cg_run_progress_t for each part of SWEEP that has begun: that of its complete run, or else of
 * its latest. */
GPtrArray *cg_store_sweep_runs(cg_store_t *store, guint32 sweep, GError **error);

/* Every cg_run_progress_t of the state, with those that another run of their part has replaced. */
GPtrArray *cg_store_all_runs(cg_store_t *store, GError **error);

gboolean cg_sweep_grows(const cg_sweep_description_t *sweep);

/* Whether RUN has stored the listing of its whole corpus. Growing adds to it afterwards. */
gboolean cg_run_has_listed(const cg_run_progress_t *run);

/* Calls VISIT, which takes the entry over, for the listings of those runs. */
typedef void (*cg_entry_visitor_t)(cg_entry_t *entry, gpointer data);
gboolean cg_store_each_entry(cg_store_t *store, guint32 sweep, cg_entry_visitor_t visit,
                             gpointer data, GError **error);

/* Everything else is a record under a key in one of these tables. Numbers in keys are decimal. */
typedef enum {
    CG_TABLE_TOOLCHAINS,    /* cg_toolchain_t by build id */
    CG_TABLE_SWEEPS,        /* cg_sweep_description_t by sweep number */
    CG_TABLE_HISTORY,       /* cg_history_t by sweep number */
    CG_TABLE_UPSTREAM,      /* cg_filed_t by its address */
    CG_TABLE_MARKS,         /* cg_stored_mark_t by a key that sorts them by age */
    CG_TABLE_DISAGREEMENTS, /* cg_disagreements_t by configuration number */
    CG_TABLE_CHECKS, /* cg_check_t by a hash of the job, its baseline and the limit that it met */
    CG_TABLE_GATES,  /* cg_gate_result_t by build, baseline and the identity of the sweep */
    CG_TABLE_FINISHED_HANGS, /* cg_finished_hang_t by finding number */
    CG_TABLE_FOLDED,         /* cg_folded_t by build id */
    CG_TABLE_BISECTIONS,     /* cg_bisection_t by its goal and first finding */
    CG_TABLE_COMMITS,        /* cg_built_commit_t by commit and recipe */
    CG_TABLE_COVERAGE,       /* cg_coverage_t by sweep and build */
    CG_TABLE_BLOCKS,         /* cg_reached_blocks_t by sweep, run and build */
    CG_TABLE_GROWN,          /* cg_grown_t */
    CG_TABLE_GROWTH,         /* cg_growth_t by run number */
    CG_TABLE_REACH,          /* cg_reach_t by backend */
    CG_TABLE_RESULTS,        /* plus an experiment's kind: its results by cg_experiment_key() */
    CG_TABLES = CG_TABLE_RESULTS + CG_EXPERIMENTS
} cg_table_t;

/* A NULL RECORD deletes. */
gboolean cg_store_put(cg_store_t *store, cg_table_t table, const char *key, const void *record,
                      GError **error);

/* The same unless KEY has a record already. Sets *IS_FIRST to whether it had none. */
gboolean cg_store_put_once(cg_store_t *store, cg_table_t table, const char *key, const void *record,
                           gboolean *is_first, GError **error);

/* Sets *RECORD, to NULL if there is none. Free it with cg_record_unref(). */
gboolean cg_store_get(cg_store_t *store, cg_table_t table, guint32 number, void **record,
                      GError **error);

/* The whole table: by key, or as a list in the order of the keys. Later calls share the
 * records, so one that is changed must be stored. */
GHashTable *cg_store_table(cg_store_t *store, cg_table_t table, GError **error);
GPtrArray *cg_store_records(cg_store_t *store, cg_table_t table, GError **error);

/* The keys of TABLE, sorted with numbers in numeric order. */
GList *cg_table_keys(GHashTable *table);

/* An array of cg_toolchain_t. */
GArray *cg_store_toolchains(cg_store_t *store, GError **error);

/* Checks that a stored TOOLCHAIN can run here. If it was rebuilt or removed, it is replaced by its
 * kept copy, also in what cg_store_toolchains() gives from then on. */
gboolean cg_store_make_runnable(cg_store_t *store, cg_toolchain_t *toolchain, GError **error);

/* The one of TOOLCHAINS with the id BUILD, or NULL. */
const cg_toolchain_t *cg_find_build(const GArray *toolchains, const char *build);

/* The finding, with its reproducer, that REQUEST is to run on. */
cg_finding_t *cg_store_experiment_input(cg_store_t *store, const cg_experiment_request_t *request,
                                        GError **error);

/* A reduction that failed does not replace one that succeeded. A diagnosis gains the triggers of
 * the one that it replaces. */
gboolean cg_store_put_result(cg_store_t *store, const cg_experiment_request_t *request,
                             void *result, GError **error);

/* Makes both REACHED, of CG_REACH_BITS, and BACKEND's stored bits the union of the two. */
gboolean cg_store_merge_reach(cg_store_t *store, const char *backend, guint8 *reached,
                              GError **error);

/* The index keeps what was derived from the state at one generation. Every write raises that, and
 * so empties the index. It is 0 if this state can have no index. */
gboolean cg_store_generation(cg_store_t *store, guint64 *generation, GError **error);

/* FIELD of the index, or NULL unless code of this VERSION has derived it from today's state. */
GBytes *cg_store_get_derived(cg_store_t *store, const char *version, const char *field);

/* Replaces the index by FIELDS (GByteArray by name), unless the state is past GENERATION. */
void cg_store_put_derived(cg_store_t *store, const char *version, guint64 generation,
                          GHashTable *fields);
