/* pipeline.h - llc's code generation pipeline, built apart from running it.
 *
 * The C API's own emit call leaves out the IR verifier and the target's library info, which changes
 * what fails, and it builds the pipeline anew for each module, which is a third of a small job. */
#pragma once

#include "worker/runner/llvm.h"

/* Call once LLVM is loaded. */
void pipeline_init(void);

/* False if MACHINE builds its pipeline in its own way. */
bool pipeline_serves(LLVMTargetMachineRef machine);

/* A pass manager whose output is discarded, or NULL if MACHINE cannot write that kind of file. */
LLVMPassManagerRef pipeline_new(LLVMTargetMachineRef machine, const char *triple,
                                LLVMCodeGenFileType kind);

/* Between these two, the output is not discarded. The last few KiB stay in LLVM's buffer. */
void pipeline_capture(void);
string_ref_t pipeline_captured(void);
