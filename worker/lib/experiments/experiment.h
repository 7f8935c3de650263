/* experiment.h - an experiment asks one question about a finding by compiling variants of its
 * reproducer. The grid and cgcorpus both run it through cg_experiment_run(). */
#pragma once

#include "proto/model/experiment.h"
#include "proto/settings/targets.h"
#include "worker/lib/exec/executor.h"

typedef enum {
    CG_EXAMINE, /* confirms it under stock llc or opt, and tries for a verdict */
    CG_REPLAY,  /* compiles it with stock llc or opt, usually of another build */
    CG_REDUCE,
    CG_DIAGNOSE, /* compiles its reduced form in other ways */
    CG_ISOLATE,  /* turns its reduced form into MIR for one machine pass */
    CG_EXPERIMENTS
} cg_experiment_kind_t;

typedef struct {
    cg_executor_t *executor;
    const cg_finding_t *finding;
    const cg_target_table_t *targets; /* for CG_EXAMINE and CG_DIAGNOSE */
    double seconds;                   /* for an experiment that could go on and on */
    gboolean wants_source_lines;      /* in the stack of a CG_REPLAY, which is slow */
} cg_experiment_input_t;

/* Fills in RESULT, an empty record of the experiment's type. */
typedef gboolean cg_experiment_function_t(const cg_experiment_input_t *input, void *result,
                                          GError **error);
cg_experiment_function_t cg_examine, cg_replay, cg_diagnose;

typedef struct {
    const char *name;          /* on the wire */
    const char *table;         /* the Redis hash of its results: never change it */
    const cg_record_t *record; /* of its result, which begins with a weight */
    cg_experiment_function_t *run;
    gboolean is_per_build; /* it may run on any build, so each has its own result */
} cg_experiment_t;

extern const cg_experiment_t cg_experiments[CG_EXPERIMENTS];

/* Returns the result, with the weight of INPUT's finding. Free it with cg_record_unref(). */
void *cg_experiment_run(cg_experiment_kind_t kind, const cg_experiment_input_t *input,
                        GError **error);

/* An experiment to run on a stored finding. It also says where the result is stored. */
typedef struct {
    cg_experiment_kind_t kind;
    guint32 finding;
    const char *build; /* the toolchain to run it with; interned */
    guint32 reduced;   /* the finding whose reduced module to run it on, or 0 for its original */
} cg_experiment_request_t;

/* The key of REQUEST's result in its table. Owned by the caller. */
char *cg_experiment_key(const cg_experiment_request_t *request);

/* A copy of REDUCTION with the command for another VERSION of LLVM, and the crash TEXT that it
 * gives there. Free it with cg_record_unref(). */
cg_reduction_t *cg_reduction_on(const cg_reduction_t *reduction, const char *version,
                                const char *text);

/* What a worker is told, beside the finding. */
typedef struct {
    const char *experiment; /* its name */
    cg_toolchain_t toolchain;
    double seconds; /* as in cg_experiment_input_t */
} cg_experiment_task_t;
CG_DECLARE_RECORD(cg_experiment_task)
