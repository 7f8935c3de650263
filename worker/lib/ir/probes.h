/* probes.h - tiny modules that use one construct each, and that every LLVM from 15 on can parse.
 * A target has the construct if it compiles the module. */
#pragma once

#include "proto/model/backend.h"

extern const char cg_convention_probe[], cg_swifterror_probe[], cg_swiftasync_probe[];
extern const char cg_stack_map_probe[], cg_patchpoint_probe[], cg_anyreg_probe[];
extern const char cg_statepoint_probe[], cg_deopt_probe[], cg_kcfi_probe[];
extern const char cg_return_address_probe[], cg_sponentry_probe[], cg_stack_protector_probe[];
extern const char cg_asm_probe[], cg_cast_probe[], cg_scalable_probe[], cg_vector_unit_probe[];

/* The symbol that a backend with PROBE's construct defines for it, or NULL. */
const char *cg_probe_symbol(const char *probe);

/* PROBE as a module for TARGET, with KEYWORD in place of each "$". Owned by the caller. */
char *cg_probe_module(const char *probe, cg_span_t keyword, const cg_backend_t *target);
