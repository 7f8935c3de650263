/* helper.h - runs the toolchain's programs to transform a module, not to test it. A fault of the
 * environment sets the trial's error. */
#pragma once

#include "worker/lib/exec/launch.h"
#include "worker/lib/reduce/trial.h"

/* Sets the trial's error from errno, and returns FALSE. ACTION follows "cannot". */
gboolean cg_helper_fail(cg_trial_t *trial, const char *action);

/* cg_launch() with the trial's toolchain. */
gboolean cg_helper_start(cg_trial_t *trial, cg_spawn_t spawn, const cg_access_t *access,
                         cg_child_t *child);

/* The standard output of WORDS on INPUT (or NULL), owned by the caller; NULL if the tool fails. */
char *cg_helper_output(cg_trial_t *trial, const char *const *words, GBytes *input);

/* The same for opt with the flags of COMMAND and FLAG, on MODULE. */
char *cg_helper_opt(cg_trial_t *trial, const cg_config_t *command, const char *flag,
                    const char *module);
