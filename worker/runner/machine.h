/* machine.h - a target machine as llc and opt make it.
 *
 * The C API's has default TargetOptions. The tools' come from their flags and from the triple,
 * which turns on data sections for AIX, for example. So the runner asks LLVM for the tools'
 * options, and calls the backend's constructor itself, where it can. */
#pragma once

#include "proto/runner/protocol.h"
#include "worker/runner/llvm.h"

/* Call once LLVM is loaded, before its options are parsed. */
void machine_init(void);

/* NULL if no backend in the library generates code for TRIPLE, which is normalized. REQUEST gives
 * the level and the models. */
LLVMTargetMachineRef machine_new(const char *triple, const char *cpu, const char *features,
                                 const cg_request_t *request);

/* Why such a machine would not generate llc's code for MODULE, or NULL. */
const char *machine_obstacle(LLVMModuleRef module, const cg_request_t *request);
