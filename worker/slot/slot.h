/* slot.h - one thread that does tasks, with its own compilers and open packs. */
#pragma once

#include "proto/format/wire.h"
#include "proto/settings/targets.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/coverage/recorder.h"
#include "worker/lib/exec/memory.h"
#include "worker/lib/exec/probe.h"
#include "worker/slot/recheck.h"

/* --- What the slots of one rank share --- */

/* Only the members after LOCK change once it is made. */
typedef struct {
    cg_plan_t plan;
    GArray *toolchains;         /* of cg_toolchain_t */
    GHashTable *recorders;      /* of cg_recorder_t, by the builds whose coverage is recorded */
    GPtrArray *backend_configs; /* those of CONFIGS that stand for a whole backend */
    GHashTable *configs;        /* number to cg_config_t */
    cg_target_table_t *targets;
    cg_memory_share_t memory;
    GMutex lock;
    GHashTable *hints;     /* key to cg_hint_t */
    GHashTable *paces;     /* of cg_pace_t, for the modules that have had a long job */
    GHashTable *set_aside; /* the names of the inputs that the user has been told of */
} cg_rank_state_t;

/* Fails with CG_ERROR_ENVIRONMENT if this node lacks the plan's LLVM or corpus. */
cg_rank_state_t *cg_rank_state_new(json_t *plan, guint node_ranks, guint32 node_id, GError **error);
void cg_rank_state_free(cg_rank_state_t *rank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_rank_state_t, cg_rank_state_free)

/* Merges HINT into what the rank knows. Thread-safe, as is the next function. */
void cg_rank_state_learn(cg_rank_state_t *rank, cg_hint_t hint);

/* What the rank knows of KEY; the weight is G_MAXUINT64 until it has heard of evidence. */
cg_hint_t cg_rank_state_hint(cg_rank_state_t *rank, guint64 key);

/* How long one module's jobs have taken on one build. */
typedef struct {
    guint timeouts;   /* at the whole limit */
    gboolean is_slow; /* a long job has ended, or was still making progress */
} cg_pace_t;

/* Adds NEWS to what the rank knows of MODULE on BUILD, and returns that. Thread-safe. */
cg_pace_t cg_rank_state_pace(cg_rank_state_t *rank, const cg_hash_t *module, const char *build,
                             cg_pace_t news);

/* The configuration that has NUMBER in the matrix, or NULL. */
static inline const cg_config_t *cg_matrix_config(const cg_rank_state_t *rank, guint32 number)
{
    return g_hash_table_lookup(rank->configs, GUINT_TO_POINTER(number));
}

/* Reads an object of configurations by number into TABLE. */
gboolean cg_configs_load(GHashTable *table, json_t *object, GError **error);

/* --- A slot --- */

typedef struct {
    cg_rank_state_t *rank;
    GAsyncQueue *answers;
    cg_corpus_t *corpus;
    GHashTable *executors; /* by build */
    GHashTable *supports;  /* by build */
    GHashTable *probes;    /* what probing modules' own targets has shown */
    GHashTable *sent;      /* finding key to cg_hint_t: evidence sent during this task */
    cg_recheck_t *recheck;
    void *signal_stack;
    GData *task_memory; /* what a kind of task keeps for its next one */
    /* Ends the task at hand. Once it is set nothing more is compiled, and jobs count as skipped. */
    GError *error;
} cg_slot_t;

cg_slot_t *cg_slot_new(cg_rank_state_t *rank, GAsyncQueue *answers);
void cg_slot_free(cg_slot_t *slot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_slot_t, cg_slot_free)

/* BUILD is interned. NULL unless it is one of the plan's. */
cg_executor_t *cg_slot_executor(cg_slot_t *slot, const char *build);

/* Runs JOB with the slot's allowance of memory, in place of its own limit. These two return FALSE
 * if the slot has an error. */
gboolean cg_slot_run_in_allowance(cg_slot_t *slot, const char *build, cg_job_t job,
                                  cg_result_t *result);

/* The same, but if that is too little, waits its turn to run JOB with the full limit. */
gboolean cg_slot_run(cg_slot_t *slot, const char *build, const cg_job_t *job, cg_result_t *result);

/* For a target that is not in the matrix: sets whether CONFIG writes assembly, and returns whether
 * its LLVM has the backend. */
gboolean cg_slot_probe(cg_slot_t *slot, cg_config_t *config);

/* Why CONFIG, with its CPU and features, cannot compile an empty function; or CG_REASON_NONE. */
cg_reason_t cg_slot_probe_subtarget(cg_slot_t *slot, const cg_config_t *config);

/* Whether the compiles from now on count for coverage, if that is recorded. */
void cg_slot_record_coverage(cg_slot_t *slot, gboolean is_on);

/* Moves the blocks that the node has newly reached to ANSWER. */
void cg_slot_report_coverage(cg_slot_t *slot, cg_message_t *answer);

/* Whether every LLVM is still the plan's build. If not, what was just compiled says nothing of it,
 * and that error replaces any that the slot has. */
gboolean cg_slot_check_builds(cg_slot_t *slot);

/* Does WORK on the input NAME, and again if it sets the slot's error. If that keeps happening
 * though this node can compile, or the input has crashed earlier runs, the input is set aside: the
 * user is told, and the cause is returned for the caller to own. Only an error that is not the
 * input's stays in the slot. */
char *cg_slot_work_on(cg_slot_t *slot, const char *name, void (*work)(gpointer data),
                      gpointer data);

/* Queues MESSAGE for the coordinator. */
void cg_post(GAsyncQueue *answers, const cg_message_t *message);
