/* probe.h - tiny compiles that ask what an LLVM supports. A probe that crashes LLVM is never a
 * finding. */
#pragma once

#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/retarget.h"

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

/* Runs CONFIG's tool on an empty module, for what it says of its flags. */
gboolean cg_probe_tool(cg_executor_t *executor, const cg_config_t *config, cg_result_t *result,
                       GError **error);

/* What TOOL lists on its standard output for FLAG, owned by the caller: "" if it fails, or if
 * *ERROR is or gets set. */
char *cg_tool_listing(cg_executor_t *executor, const char *tool, const char *flag, GError **error);

/* The interned names of the features that llc lists for TRIPLE. Adds its CPUs to CPUS, unless that
 * is NULL. Fails as cg_executor_run() does. */
GPtrArray *cg_list_features(cg_executor_t *executor, const char *triple, GPtrArray *cpus,
                            GError **error);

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

/* --- Which constructs each target can compile, found by trying each once ---
 *
 * Use one cg_support_t per thread. It has its own executor, so it works while a job is running. */

typedef struct cg_support cg_support_t;

/* Starts no process until the first question. */
cg_support_t *cg_support_new(const cg_toolchain_t *toolchain);
void cg_support_free(cg_support_t *support);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_support_t, cg_support_free)

/* The prober for CONFIG's triple, CPU and features. It answers no only if LLVM fails or hangs on
 * the probe and yet compiles an empty function. Borrowed. */
cg_prober_t *cg_support_prober(cg_support_t *support, const cg_config_t *config);

/* The data layout of CONFIG's target, interned; NULL if llc does not tell it. */
const char *cg_support_layout(cg_support_t *support, const cg_config_t *config);

/* Fails, as cg_executor_run() does, if a probe could not be run since the last call. */
gboolean cg_support_check(cg_support_t *support, GError **error);
