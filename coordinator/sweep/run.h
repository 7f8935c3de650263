/* run.h - one process's attempt at a sweep: its components, its progress, and what it has left
 * undone. */
#pragma once

#include "coordinator/grid/grid.h"
#include "coordinator/lib/catalog/catalog.h"
#include "coordinator/matrix/matrix.h"
#include "coordinator/schedule/scheduler.h"
#include "coordinator/sweep/ledger.h"
#include "coordinator/sweep/seeds.h"

/* What one reason has kept the run from doing. */
typedef struct {
    guint64 jobs, others; /* others are files and experiments */
    const char *example;  /* the name of the first; interned */
} cg_undone_t;

typedef struct {
    guint64 modules, duplicates, left_out;
    guint64 jobs, jobs_compiled, jobs_reused;
    cg_undone_t undone[CG_REASONS];
    guint bugs, diagnosed, undiagnosed;
    guint questions, experiments_done; /* waiting or running, and answered */
    double triage_seconds;             /* of slots */
    gboolean is_listed;
    guint64 tries;      /* of growing */
    double grows_until; /* in the run's seconds; 0 before it grows */
    guint damaged;      /* modules and packs that cannot be read */
    const char *damage; /* the cause for each such pack; interned */
} cg_run_counts_t;

typedef struct {
    cg_grid_t *grid;
    cg_store_t *store; /* NULL in a dry run */
    cg_ledger_t *ledger;
    cg_scheduler_t *scheduler;
    cg_seeds_t *seeds;      /* NULL unless it grows */
    GArray *configs;        /* of guint32: the numbers of the matrix */
    GHashTable *config_set; /* the same */
    GArray *stored_configs; /* of cg_config_t by number, from before the run; NULL in a dry run */
    cg_limits_t limits;
    guint part, parts;
    gboolean is_forced, has_own_configs, only_tools;
    GHashTable *disagreements;  /* counts over all sweeps, by configuration number */
    GHashTable *finished_hangs; /* numbers of findings */
    GHashTable *cut_jobs; /* by the number of their hang, arrays of entries with one job each */
    GHashTable *told;     /* interned notices */

    char *identity;
    cg_sweep_description_t *description;
    cg_run_id_t id; /* zero until it has begun */
    gint64 started_at;
    double time_limit; /* in seconds; 0 for none */
    guint slowness;    /* of its slowest build */
    cg_run_phase_t phase;
    double shown_at; /* when its progress last was, in the run's seconds */
    gboolean is_on_screen;
    cg_run_counts_t tally;
} cg_sweep_run_t;

static inline gboolean cg_run_has_config(const cg_sweep_run_t *run, guint32 number)
{
    return g_hash_table_contains(run->config_set, GUINT_TO_POINTER(number));
}

double cg_run_seconds(const cg_sweep_run_t *run);

/* Prints the progress on stderr if that is due: as one line that rewrites itself on a terminal, and
 * as plain lines in a log. */
void cg_run_show_progress(cg_sweep_run_t *run);
void cg_run_clear_progress(cg_sweep_run_t *run);

/* Enters the run into the store, unless that is done. It is put off until there is a module, so
 * that a wrong path does not become the latest sweep. */
gboolean cg_run_begin(cg_sweep_run_t *run, GError **error);

/* Stores the progress of a run that has begun. */
gboolean cg_run_publish(const cg_sweep_run_t *run, cg_run_state_t state, GError **error);

/* Counts a job of the module NAME, or else the file or experiment NAME, if REASON is a temporary
 * one. DETAIL is the cause in a sentence, and names the pack if that is damaged. */
void cg_run_note_undone(cg_sweep_run_t *run, cg_reason_t reason, gboolean is_job, const char *name,
                        const char *detail);

/* Names what the environment has kept the run from doing, and fails if there is any such work. */
gboolean cg_run_check_undone(const cg_sweep_run_t *run, GError **error);

/* Fails, naming the damage, if a pack could not be read whole or if CATALOG has lost results of the
 * run to damage in the state. CATALOG is NULL in a dry run. */
gboolean cg_run_check_damage(const cg_sweep_run_t *run, const cg_catalog_t *catalog,
                             GError **error);
