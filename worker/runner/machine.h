/* machine.h - a target machine as llc and opt make it.
 *
 * The C API's has default TargetOptions. The tools' come from their flags and from the triple,
 * which turns on data sections for AIX, for example. So the runner asks LLVM for the tools'
 * options, and calls the backend's constructor itself. */
#pragma once

#include "proto/runner/protocol.h"
#include "worker/runner/llvm.h"

/* Call once LLVM is loaded, before its options are parsed. Says on stderr why it fails. */
bool machine_init(void);

/* NULL if no backend in the library generates code for TRIPLE, which is normalized. REQUEST gives
 * the level and the models. */
LLVMTargetMachineRef machine_new(const char *triple, const char *cpu, const char *features,
                                 const cg_request_t *request);

/* Applies the "Code Model" flag of MODULE, if it has one. */
void machine_take_code_model(LLVMTargetMachineRef machine, LLVMModuleRef module);
