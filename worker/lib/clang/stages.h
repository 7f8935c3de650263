/* stages.h - the opt and llc commands that do what clang does after its front end. Pure. */
#pragma once

#include "worker/lib/clang/flags.h"

/* Each takes the flags of -cc1, and gives a command without input or output, owned by the caller.
 * PIPELINE is NULL for the standard one of the flags' level. */
char *cg_opt_command_for(const cg_clang_flags_t *flags, const char *pipeline);
char *cg_llc_command_for(const cg_clang_flags_t *flags);
