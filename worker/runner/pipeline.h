/* pipeline.h - generating code as llc does.
 *
 * The C API's own emit call is the last resort. It leaves out the IR verifier and, before LLVM 22,
 * the target's library info. It knows only the legacy pass manager. And it builds the pipeline anew
 * for each module, which is a third of a small job. */
#pragma once

#include "worker/runner/capture.h"

typedef struct {
    LLVMTargetMachineRef machine;
    const char *triple; /* normalized */
    LLVMCodeGenFileType kind;
} codegen_t;

/* Returns the way to capture the output, which is otherwise discarded. The last few KiB stay in
 * LLVM's buffer. */
capture_t pipeline_init(void);

/* Why pipeline_run() would not generate llc's code for MODULE, or NULL. */
const char *pipeline_obstacle(LLVMTargetMachineRef machine, LLVMModuleRef module);

/* Builds a pipeline and runs it, under the guard. */
void pipeline_run(codegen_t codegen, LLVMModuleRef module);

/* Whether pipeline_run() verifies the IR after the backend's IR passes, as llc does. */
bool pipeline_verifies(LLVMTargetMachineRef machine);

/* Runs pipeline_run(), and tells from that whether pipeline_new() can stand in for it. */
bool pipeline_try(codegen_t codegen, LLVMModuleRef module, LLVMContextRef context);

/* A legacy pass manager, to be run later. */
LLVMPassManagerRef pipeline_new(codegen_t codegen);
