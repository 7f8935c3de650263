/* clang.h - finds a clang, runs it contained and within limits, and turns its failures into
 * modules. Thread-safe. */
#pragma once

#include "worker/lib/clang/flags.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/front_end.h"

typedef struct {
    const cg_toolchain_t *toolchain;
    const char *program;
    cg_limits_t limits;
    const char *const *readable; /* besides its own headers and the system's; may be NULL */
    /* A flag whose file may not be read fails the compile, where else it would be dropped. */
    gboolean reports_denials;
} cg_clang_t;

/* Finds TOOLCHAIN's own clang. Failing that, it takes one on the PATH whose IR the toolchain can
 * read, of the version PREFERRED if there is one, and says so. Failing that too, it leaves PROGRAM
 * NULL and says why in WHY_NOT. JOB_LIMITS are raised to what a front end needs. */
cg_clang_t cg_clang_find(const cg_toolchain_t *toolchain, guint preferred, cg_limits_t job_limits,
                         cg_compiled_t *why_not);

/* Runs clang with FLAGS and then MORE, and with SOURCE (or NULL) on its standard input. Flags that
 * it refuses are dropped from FLAGS. RESULT gets its outcome, its text, and its signature or its
 * standard output. */
gboolean cg_clang_run(const cg_clang_t *clang, cg_clang_flags_t *flags, const char *const *more,
                      GBytes *source, cg_result_t *result, GError **error);

/* Replaces a driver's *FLAGS by those that it gives -cc1 for INPUT, which is a list of words. If
 * it gives none, sets the reason in WHY_NOT. */
gboolean cg_clang_ask_driver(const cg_clang_t *clang, cg_clang_flags_t **flags,
                             const char *const *input, cg_compiled_t *why_not, GError **error);

/* Says in WHY_NOT why the front end gave no IR. */
void cg_clang_explain(const cg_result_t *failure, cg_compiled_t *why_not);

/* As cg_front_end_t's COMPILE, with the clang and the tools of EXECUTOR's toolchain. LIMITS are
 * those of a job. Says on stderr if clang does not fail, or if the tools do not fail alike. */
gboolean cg_clang_reproduce(cg_executor_t *executor, cg_limits_t limits, const cg_unit_t *unit,
                            cg_compiled_t *compiled, GError **error);
