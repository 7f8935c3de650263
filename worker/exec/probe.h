/* probe.h - whether a configuration can compile anything at all. */
#pragma once

#include "worker/exec/executor.h"

typedef enum {
    CG_PROBE_WORKS,
    CG_PROBE_UNKNOWN, /* this LLVM does not know the target, CPU, feature or pass */
    CG_PROBE_DEAD,    /* it fails on an empty function */
} cg_probe_t;

/* Compiles an empty function, and switches CONFIG to assembly if its backend writes no object
 * files. *CAUSE is one line for the caller to own, or NULL if nothing went wrong: a crash that only
 * writing objects brings on has one too. */
gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *result, char **cause, GError **error);

/* Whether TEXT says that the backend lacks the selector, the kind of file, or a code generator. */
gboolean cg_probe_is_refusal(const char *text);
