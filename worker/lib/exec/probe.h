/* probe.h - whether a configuration can compile anything at all. */
#pragma once

#include "worker/lib/exec/executor.h"

/* Not the user's time limit, which may be too short for a cold start. */
enum {
    CG_PROBE_MS = 10000
};

extern const char cg_empty_function[];

typedef enum {
    CG_PROBE_WORKS,
    CG_PROBE_UNKNOWN,    /* this LLVM does not know the target, CPU, feature or pass */
    CG_PROBE_DEAD,       /* it fails on an empty function */
    CG_PROBE_UNFINISHED, /* it runs out of time or memory on one */
} cg_probe_t;

/* Compiles an empty function, and switches CONFIG to assembly if its backend writes no object
 * files. *CAUSE is one line for the caller to own, or NULL if nothing went wrong: a crash that only
 * writing objects brings on has one too. */
gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *status, char **cause, GError **error);

/* Compiles the few lines of MODULE. The time in LIMITS is that for an optimized build. */
gboolean cg_probe_compile(cg_executor_t *executor, const cg_config_t *config, const char *module,
                          cg_limits_t limits, cg_result_t *result, GError **error);

/* Whether RESULT met a limit or was killed, which may say more about the machine than about LLVM.
 */
gboolean cg_probe_is_undecided(const cg_result_t *result);

/* Whether TEXT says that the backend lacks the selector, the kind of file, or a code generator. */
gboolean cg_probe_is_refusal(const char *text);
