/* slot.h - one thread that does tasks, with its own compilers and open packs. */
#pragma once

#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/probe.h"
#include "worker/slot/rank_state.h"
#include "worker/slot/recheck.h"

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
} cg_slot_t;

cg_slot_t *cg_slot_new(cg_rank_state_t *rank, GAsyncQueue *answers);
void cg_slot_free(cg_slot_t *slot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_slot_t, cg_slot_free)

/* BUILD is interned. Each is NULL unless it is one of the plan's. */
cg_executor_t *cg_slot_executor(cg_slot_t *slot, const char *build);
cg_support_t *cg_slot_support(cg_slot_t *slot, const char *build);

/* Runs JOB within the node's memory budget. */
gboolean cg_slot_run(cg_slot_t *slot, const char *build, const cg_job_t *job, cg_result_t *result,
                     GError **error);

/* For a target that is not in the matrix: sets whether CONFIG writes assembly, and *WORKS. */
gboolean cg_slot_probe(cg_slot_t *slot, cg_config_t *config, gboolean *works, GError **error);

/* Fails if an LLVM is no longer the plan's build. What was just compiled then says nothing of it.
 */
gboolean cg_slot_check_builds(const cg_slot_t *slot, GError **error);

/* Queues MESSAGE for the coordinator. */
void cg_post(GAsyncQueue *answers, const cg_message_t *message);

/* Sets *OBSTACLE to why CONFIG, with its CPU and features, cannot compile an empty function. */
gboolean cg_slot_probe_subtarget(cg_slot_t *slot, const cg_config_t *config, cg_reason_t *obstacle,
                                 GError **error);
