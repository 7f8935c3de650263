#include "worker/lib/reduce/drift.h"

#include "proto/model/backend.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/commands.h"

static gboolean names_target(const cg_config_t *command)
{
    return cg_stage_flag(command->stages, "mtriple", NULL) ||
           cg_stage_flag(command->stages, "march", NULL);
}

/* Without a triple, llc compiles for whatever machine it runs on. */
static gboolean loses_target(const cg_form_t *best, const cg_form_t *next)
{
    if (!cg_config_generates_code(&next->command) || names_target(&next->command))
        return FALSE;
    return names_target(&best->command) || cg_loses_values("triple", best->module, next->module);
}

/* "Cannot select" reads the same for a bug and for an instruction that the CPU really lacks. */
static gboolean loses_features(const cg_signature_t *signature, const cg_form_t *best,
                               const cg_form_t *next)
{
    if (signature->outcome != CG_FATAL && signature->outcome != CG_DIAGNOSTIC)
        return FALSE;
    gboolean differs = best->command.cpu != next->command.cpu ||
                       best->command.features != next->command.features ||
                       cg_loses_values("target-cpu", best->module, next->module) ||
                       cg_loses_values("target-features", best->module, next->module);
    return differs && (cg_stage_reads_mir(best->command.stages) ||
                       cg_uses_extensions(cg_span_of(next->module), best->command.triple) ||
                       (cg_backend(best->command.triple)->traits & CG_NEEDS_CPU));
}

/* llvm-reduce swaps opcodes and runs passes, so a new operation may be what fails now. */
static gboolean gains_operations(const cg_form_t *best, const cg_form_t *next)
{
    cg_operation_kind_t kinds = CG_OPERATION_COMMON | CG_OPERATION_RARE | CG_OPERATION_HINT;
    g_auto(GStrv) had = cg_operations(cg_span_of(best->module), kinds);
    g_auto(GStrv) has = cg_operations(cg_span_of(next->module), kinds);
    for (char **name = has; *name; name++) {
        if (!g_strv_contains((const char *const *)had, *name))
            return TRUE;
    }
    return FALSE;
}

/* A call to a constant takes another path through a backend than any call of a real program. */
static gboolean gains_wild_call(const cg_form_t *best, const cg_form_t *next)
{
    return cg_calls_constant(cg_span_of(next->module)) &&
           !cg_calls_constant(cg_span_of(best->module));
}

/* The whole pipeline would start on MIR that was written for its middle. */
static gboolean loses_machine_pass(const cg_form_t *best, const cg_form_t *next)
{
    static const char *const flags[] = {"run-pass", "start-before", "start-after"};
    gboolean loses = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        loses |= cg_stage_flag(best->command.stages, flags[i], NULL) &&
                 !cg_stage_flag(next->command.stages, flags[i], NULL);
    return loses;
}

gboolean cg_drifts(const cg_signature_t *signature, const cg_form_t *best, const cg_form_t *next)
{
    gboolean keeps_operations =
        best->command.passes == next->command.passes && !cg_stage_reads_mir(best->command.stages);
    return loses_target(best, next) || loses_features(signature, best, next) ||
           loses_machine_pass(best, next) || gains_wild_call(best, next) ||
           (signature->opaque && keeps_operations && gains_operations(best, next));
}
