/* executor.h - compiles one module under one configuration, and says what happened.
 * Sweeping, confirming, replaying and reducing all go through it. One per thread. */
#pragma once

#include "proto/model/config.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/exec/containment.h"

/* The memory that a tool uses before it reads its input. This is added to a job's limit, because
 * a runner does not count it either. */
enum {
    CG_TOOL_MEMORY_MB = 48
};

/* What a rank and one runner without warm machines hold, at most. */
enum {
    CG_BARE_SLOT_MB = 64
};

/* Limits what each of this process's THREADS holds between jobs: the runners of all its executors,
 * and its part of the process. The runners used longest ago are ended first, and a bare one always
 * stays. Call it while no job runs. */
void cg_runners_keep_within(guint64 kept_mb, guint threads);

/* Ends this thread's runners, under such a limit. Each starts again when a job needs it. */
void cg_runners_end(void);

typedef struct cg_executor cg_executor_t;

/* Starts no process until the first job. */
cg_executor_t *cg_executor_new(const cg_toolchain_t *toolchain);
void cg_executor_free(cg_executor_t *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_executor_t, cg_executor_free)

const cg_toolchain_t *cg_executor_toolchain(const cg_executor_t *executor);

/* Whether the compiles that runners do record their coverage. */
typedef struct {
    int file; /* of proto/runner/coverage.h, borrowed; or -1. A runner keeps the one it starts with.
               */
    gboolean is_on;
} cg_recording_t;

/* For the caller to change between jobs. */
cg_recording_t *cg_executor_recording(cg_executor_t *executor);

typedef enum {
    CG_JOB_COMPILE,
    CG_JOB_PRINT, /* verifies the module, and gives it back as text */
    CG_JOB_GROW,  /* the module is an encoded cg_grow_request_t, which only a runner takes */
} cg_job_kind_t;

typedef struct {
    const cg_config_t *config; /* only to compile; its build and version are ignored */
    GBytes *module;            /* compiled as it is: retargeting is the caller's */
    cg_limits_t limits;
    gboolean stock;              /* use llc or opt even where a runner could do it */
    gboolean wants_source_lines; /* in a tool's stack, from llvm-symbolizer, which is slow */
    /* If set, a job still running after SUSPECT_MS is sampled, and ends as a timeout at once if
     * IS_KNOWN_HANG says so of the sample. */
    guint32 suspect_ms;
    gboolean (*is_known_hang)(const cg_signature_t *sample, gpointer data);
    gpointer data;
    cg_job_kind_t kind;
    const char *print_for;   /* the triple under whose layout a module is printed, or NULL */
    gboolean wants_assembly; /* most of what is emitted, even if the job then fails */
    gboolean is_one_off;     /* its target machine is not worth keeping warm */
    gboolean wants_output;   /* of a last stage that is opt, as the result's module */
} cg_job_t;

typedef struct {
    cg_outcome_t outcome;
    cg_reason_t reason;        /* why invalid or skipped */
    char *text;                /* LLVM's output, bounded and valid UTF-8 */
    cg_ending_t ending;        /* of a failure; also the last line of TEXT */
    cg_signature_t *signature; /* of a failure, else NULL */
    guint32 cpu_us;
    guint32 new_blocks;   /* of LLVM, that no job had reached while coverage was recorded */
    gboolean cut_short;   /* stopped early as a known hang */
    gboolean by_tools;    /* llc or opt did all of the job, not a runner */
    const char *declined; /* why a runner left it to them, or NULL; interned */
    const char *losses;   /* a line for each capability that the runner lacks, or NULL; interned */
    /* The output, if the job wants it or prints. If a stage after the first failed, that
     * stage's input. Else NULL. */
    GBytes *module;
    GBytes *assembly; /* or NULL */
    guint stage;      /* the last that ran, counting from 0; see cg_config_stage() */
} cg_result_t;

void cg_result_clear(cg_result_t *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_result_t, cg_result_clear)

/* Names the frames in the text of a failure, adds its ending, and sets the signature and outcome.
 */
void cg_result_read_failure(cg_result_t *result, const char *backend);

/* A failure of LLVM is an outcome in RESULT, not an error. A compiler that is killed from
 * outside is run again. Fails only if no compiler can be started, or with CG_ERROR_STOPPED. */
gboolean cg_executor_run(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                         GError **error);

/* Parses and verifies MODULE for no particular target, and prints it as text. */
gboolean cg_executor_print(cg_executor_t *executor, GBytes *module, cg_limits_t limits,
                           cg_result_t *result, GError **error);
