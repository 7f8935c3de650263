/* examination.h - the state of one examination, shared by its steps. */
#pragma once

#include "worker/lib/experiments/experiment.h"
#include "worker/lib/ir/retarget.h"

struct examination {
    cg_executor_t *executor;
    const cg_finding_t *finding;
    const cg_signature_t *signature;
    const cg_target_table_t *targets;
    cg_examination_t *result;
    cg_ir_t *ir;   /* of the reproducer, or NULL if LLVM cannot print it */
    GError *error; /* once set, nothing more is compiled */
    gboolean is_reduced;
};

/* Members that JOB leaves unset are the finding's. */
static inline gboolean compile(struct examination *exam, cg_job_t job, cg_result_t *compiled)
{
    job.config = job.config ? job.config : &exam->finding->config;
    job.module = job.module ? job.module : exam->finding->reproducer;
    job.limits = job.limits.cpu_ms ? job.limits : exam->finding->limits;
    return !exam->error && cg_executor_run(exam->executor, &job, compiled, &exam->error);
}

static inline gboolean compiles(struct examination *exam, const cg_config_t *config)
{
    g_auto(cg_result_t) compiled = {0};
    return compile(exam, (cg_job_t){.config = config}, &compiled) && compiled.outcome == CG_OK;
}

static inline gboolean is_same(const cg_signature_t *signature, const cg_result_t *compiled)
{
    return compiled->signature && cg_signature_same_failure(signature, compiled->signature);
}

/* The configuration of the matrix that COMMAND's flags describe, which a runner can do. */
static inline cg_config_t cg_in_matrix(const cg_config_t *command, const char *fallback_triple)
{
    cg_config_t config = *command;
    config.origin = CG_ORIGIN_MATRIX;
    config.stages = cg_stage_bare(command->stages->tool);
    config.assembly = !g_str_equal(cg_stage_flag(command->stages, "filetype", ""), "obj");
    config.triple = *command->triple ? command->triple : g_intern_string(fallback_triple);
    return config;
}

/* Takes REASON over, and returns TRUE. */
static inline gboolean decide(struct examination *exam, cg_verdict_t verdict, char *reason)
{
    exam->result->verdict = cg_verdict_name(verdict);
    exam->result->reason = reason;
    return TRUE;
}

/* gaps.c. Each returns whether it has decided the verdict: by a feature that is off, by the passes
 * that every front end runs, or by any pass that lowers something. */
gboolean cg_explain_by_subtarget(struct examination *exam);
gboolean cg_explain_by_front_end_lowering(struct examination *exam);
gboolean cg_explain_by_any_lowering(struct examination *exam);

/* Whether plain uses of the target's intrinsics and scalable types in the failing function compile,
 * so that no feature is off. */
gboolean cg_has_features(struct examination *exam);

/* Runs opt with PASSES and then llc. Returns whether it got as far as llc. */
gboolean cg_compile_after(struct examination *exam, const char *passes, cg_result_t *result);
