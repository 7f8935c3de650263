/* capabilities.h - what the runner can do beyond LLVM's C API.
 *
 * Trunk renames a C++ function every few months. The runner then loses only the capabilities that
 * need it, and falls back on the C API, or leaves the jobs that this gets wrong to the tools. */
#pragma once

#include "worker/runner/llvm.h"

/* Call once LLVM is loaded. */
void capabilities_init(void);

bool can_use(cg_capability_t capability);

/* Whether jobs are worse off without it. Not so where this release has no use for it. */
bool has_lost(cg_capability_t capability);

/* Gives up CAPABILITIES, whose functions are there but do not work, in place of any that an earlier
 * call gave up. */
void capabilities_distrust(unsigned capabilities);

/* A line for each lost capability, with its cause and what happens instead. */
string_ref_t capabilities_lost(void);
