/* llc_flags.h - the process-wide options of a runner. */
#pragma once

#include "worker/runner/llvm.h"

/* Parses WORDS, of which the first is ignored. Those after CG_RUNNER_FLAGS are the user's, and are
 * checked: if the library does not know one, the process ends with the cause on stderr. */
bool llc_flags_parse(int count, const char **words);

/* False, with the cause on stderr, if there are flags of the user's and no way to apply them. */
bool llc_flags_are_usable(void);

/* Sets the function attributes that flags such as -frame-pointer stand for. */
void llc_flags_set_attributes(LLVMModuleRef module);

bool llc_flags_verify_machine_code(void);
