/* codegen.h - options, target machines and pass pipelines as llc makes them. */
#pragma once

#include "worker/runner/guard.h"

/* Parses WORDS as the process-wide options; the first is ignored. Those after CG_RUNNER_FLAGS are
 * the user's, and are checked: if the library does not know one, the process ends with the cause on
 * stderr. Call it once LLVM is loaded. */
bool llc_flags_parse(int count, const char **words);

/* False, with the cause on stderr, if there are flags of the user's and no way to apply them. */
bool llc_flags_are_usable(void);

/* Sets the function attributes that flags such as -frame-pointer stand for. */
void llc_flags_set_attributes(LLVMModuleRef module);

bool llc_flags_verify_machine_code(void);

/* NULL if no backend in the library generates code for TRIPLE, which is normalized. REQUEST gives
 * the level and the models. */
LLVMTargetMachineRef machine_new(const char *triple, const char *cpu, const char *features,
                                 const cg_request_t *request);

/* Why such a MACHINE and pipeline_run() would not generate llc's code for MODULE, or NULL. */
const char *codegen_obstacle(LLVMTargetMachineRef machine, LLVMModuleRef module,
                             const cg_request_t *request);

typedef struct {
    LLVMTargetMachineRef machine;
    const char *triple; /* normalized */
    LLVMCodeGenFileType kind;
} codegen_t;

/* Returns the way to capture the output, which is otherwise discarded. The last few KiB stay in
 * LLVM's buffer. */
capture_t pipeline_init(void);

/* Builds a pipeline and runs it, under the guard. */
void pipeline_run(codegen_t codegen, LLVMModuleRef module);

/* Whether pipeline_run() verifies the IR after the backend's IR passes, as llc does. */
bool pipeline_verifies(LLVMTargetMachineRef machine);

/* Runs pipeline_run(), and tells from that whether pipeline_new() can stand in for it. */
bool pipeline_try(codegen_t codegen, LLVMModuleRef module, LLVMContextRef context);

/* A legacy pass manager, to be run later. */
LLVMPassManagerRef pipeline_new(codegen_t codegen);
