/* llc_flags.h - the process-wide options of a runner. */
#pragma once

#include "worker/runner/llvm.h"

/* Parses WORDS, of which the first is ignored. Those after CG_RUNNER_FLAGS are the user's, and are
 * checked: if the library does not know one, the process ends with the cause on stderr. */
bool llc_flags_parse(int count, const char **words);

/* Sets the function attributes that flags such as -frame-pointer stand for. */
void llc_flags_set_attributes(LLVMModuleRef module);

/* What llc tells the passes about the target's libraries. */
typedef struct {
    int exceptions, float_abi, eabi, vector_library;
    string_ref_t abi;
} library_flags_t;

library_flags_t llc_flags_for_libraries(void);
