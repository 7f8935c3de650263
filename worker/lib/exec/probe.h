/* probe.h - whether a configuration, or a runner, can compile anything at all. */
#pragma once

#include "worker/lib/exec/executor.h"

/* Probes ignore the user's time limit, which may be too short for a cold start. */
enum {
    CG_PROBE_MS = 10000,
    CG_ENGINE_CHECK_MS = 60000
};

extern const char cg_empty_function[];

typedef enum {
    CG_PROBE_WORKS,
    CG_PROBE_UNKNOWN,    /* this LLVM does not know the target, CPU, feature or pass */
    CG_PROBE_DEAD,       /* it fails on an empty function */
    CG_PROBE_UNVERIFIED, /* the machine verifier, which it asks for, rejects one */
    CG_PROBE_UNFINISHED, /* it runs out of time or memory on one */
} cg_probe_t;

/* Compiles an empty function, and switches CONFIG to assembly if its backend cannot write object
 * files. *CAUSE is one line for the caller to own, or NULL if nothing went wrong. It is also set if
 * the object writer crashes but assembly works. */
gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *status, char **cause, GError **error);

/* Compiles a tiny MODULE. The time in LIMITS is scaled up for a slow build. */
gboolean cg_probe_compile(cg_executor_t *executor, const cg_config_t *config, const char *module,
                          cg_limits_t limits, cg_result_t *result, GError **error);

/* Whether RESULT hit a limit or was killed, which may be the machine's fault and not LLVM's. */
gboolean cg_probe_is_undecided(const cg_result_t *result);

/* Whether TEXT says that the backend lacks the selector, the kind of file, or a code generator. */
gboolean cg_probe_is_refusal(const char *text);

/* Compiles an empty function for one of the toolchain's targets: with llc if STOCK, else as a job
 * would be. */
gboolean cg_engine_try(const cg_toolchain_t *toolchain, cg_limits_t limits, gboolean stock,
                       cg_result_t *result, GError **error);

typedef struct {
    char *trouble; /* why a runner cannot use the toolchain's library, or NULL */
    char **losses; /* else a sentence for each capability that it does without, or NULL */
} cg_engine_state_t;

void cg_engine_state_clear(cg_engine_state_t *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_engine_state_t, cg_engine_state_clear)

gboolean cg_engine_check(const cg_toolchain_t *toolchain, cg_limits_t limits,
                         cg_engine_state_t *state, GError **error);
