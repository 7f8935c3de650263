/* containment.h - what the user and the kernel allow a compile. The same for all threads. */
#pragma once

#include "proto/settings/settings.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/exec/filter.h"
#include "worker/lib/exec/ruleset.h"

/* Call one of these before the first compile. Until then the mode is strict, with no paths. */
gboolean cg_containment_configure(const cg_settings_t *settings, GError **error);
void cg_containment_set(const cg_containment_t *containment);

const cg_containment_t *cg_containment(void);

/* Whether children are put under Landlock. */
gboolean cg_containment_limits_files(void);

/* Sets *RULESET to a new one that holds the user's paths, or to NULL if Landlock is not used. */
gboolean cg_containment_ruleset(cg_ruleset_t **ruleset, GError **error);

/* Sets *FILTER as cg_filter_for() does, or to -1 if seccomp is not used. */
gboolean cg_containment_filter(cg_calls_t calls, int *filter, GError **error);

/* The calls that it takes to use the user's paths. */
cg_calls_t cg_containment_further_calls(void);

/* Whether a tool could read any of the user's files here, and the user has not agreed to that.
 * It must then be given no input that can name a file. */
gboolean cg_containment_distrusts_tools(void);

/* Fails if so, and says that WHAT is therefore refused. */
gboolean cg_containment_admit(const char *what, GError **error);

/* Whether the textual IR or MIR might name a file: for coverage, or in .include or .incbin. */
gboolean cg_may_name_files(GBytes *ir);

/* Whether a compile failed only because it could not get at a file or a program. */
gboolean cg_is_denial(const cg_signature_t *failure);

/* Fails with WHAT and a tool's TEXT, and says what to do if that speaks of a denied access. */
gboolean cg_containment_fail(GError **error, const char *what, const char *text);

/* Whether a runner must not be given MODULE, since this kernel has no seccomp either. */
gboolean cg_containment_distrusts_runner(GBytes *module);
