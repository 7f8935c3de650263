#include "worker/lib/reduce/drift.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/reduce/operations.h"

/* Whether BEST has matches of PATTERN, and NEXT has none of them. */
static gboolean loses(cg_pattern_t *pattern, const char *best, const char *next)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(pattern, best);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        if (strstr(next, text))
            return FALSE;
    }
    return match != NULL;
}

static gboolean names_target(const cg_config_t *command)
{
    return cg_stage_flag(command->stages, "mtriple", NULL) ||
           cg_stage_flag(command->stages, "march", NULL);
}

/* Without a triple, llc compiles for whatever machine it runs on. */
static gboolean loses_target(const cg_form_t *best, const cg_form_t *next)
{
    static cg_pattern_t triple = CG_PATTERN("target triple = \".+\"");
    if (!cg_config_generates_code(&next->command) || names_target(&next->command))
        return FALSE;
    return names_target(&best->command) || loses(&triple, best->module, next->module);
}

/* A selector rightly refuses what the CPU lacks, in the words that it has for its own faults. */
static gboolean loses_features(const cg_signature_t *signature, const cg_form_t *best,
                               const cg_form_t *next)
{
    static cg_pattern_t cpu = CG_PATTERN("\"target-cpu\"=\"[^\"]+\"");
    static cg_pattern_t features = CG_PATTERN("\"target-features\"=\"[^\"]+\"");
    if (signature->outcome != CG_FATAL && signature->outcome != CG_DIAGNOSTIC)
        return FALSE;
    gboolean differs = best->command.cpu != next->command.cpu ||
                       best->command.features != next->command.features ||
                       loses(&cpu, best->module, next->module) ||
                       loses(&features, best->module, next->module);
    /* Some GPU triples cannot select even a store without a CPU. */
    return differs && (cg_uses_extensions(next->module) ||
                       g_str_equal(cg_backend_of(best->command.triple), "amdgpu"));
}

/* llvm-reduce swaps opcodes and runs passes, and an opaque message would hide a new culprit. */
static gboolean gains_operations(const cg_form_t *best, const cg_form_t *next)
{
    cg_operation_kind_t kinds = CG_OPERATION_COMMON | CG_OPERATION_RARE;
    g_auto(GStrv) had = cg_operations(best->module, kinds);
    g_auto(GStrv) has = cg_operations(next->module, kinds);
    for (char **name = has; *name; name++) {
        if (!g_strv_contains((const char *const *)had, *name))
            return TRUE;
    }
    return FALSE;
}

/* A call to a constant takes another path through a backend than any call of a real program. */
static gboolean gains_wild_call(const cg_form_t *best, const cg_form_t *next)
{
    static cg_pattern_t wild = CG_PATTERN("\\b(?:call|invoke) [^@\\n]* (?:null|undef|poison)\\(");
    return cg_pattern_matches(&wild, next->module) && !cg_pattern_matches(&wild, best->module);
}

gboolean cg_drifts(const cg_signature_t *signature, const cg_form_t *best, const cg_form_t *next)
{
    gboolean is_same_pipeline = best->command.passes == next->command.passes;
    return loses_target(best, next) || loses_features(signature, best, next) ||
           gains_wild_call(best, next) ||
           (signature->opaque && is_same_pipeline && gains_operations(best, next));
}
