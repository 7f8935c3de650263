/* subtargets.h - the triples, CPUs and features that a test's RUN: lines name. Runs no LLVM. */
#pragma once

#include "proto/model/config.h"
#include "proto/settings/targets.h"

/* An array of cg_target_t: the distinct ones in COMMANDS, which are MODULE's, in order. Commands
 * that are expected to fail are left out. */
GArray *cg_subtargets(const GArray *commands, GBytes *module, const char *host_triple);

gboolean cg_subtarget_is(const cg_target_t *subtarget, const cg_config_t *config);

/* Whether CONFIG has SUBTARGET's architecture, and names its CPU and the features it turns on. */
gboolean cg_subtarget_is_within(const cg_target_t *subtarget, const cg_config_t *config);
