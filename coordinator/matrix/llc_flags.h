/* llc_flags.h - the flags that the user gives to every llc job. */
#pragma once

#include "proto/model/config.h"
#include "worker/lib/toolchain/toolchain.h"

/* Adds the FLAGS of --llc-flag to CONFIG. Fails with CG_ERROR_USAGE for one that no sweep can use,
 * or that the llc of one of TOOLCHAINS refuses. */
gboolean cg_add_llc_flags(cg_config_t *config, const char *const *flags, const GArray *toolchains,
                          cg_limits_t limits, GError **error);
