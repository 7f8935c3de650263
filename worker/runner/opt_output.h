/* opt_output.h - the bitcode that opt hands to llc. */
#pragma once

#include "worker/runner/llvm.h"

/* Call once, before the snapshot. */
void opt_output_init(void);

/* In the job's heap. Unlike the C API, opt keeps the order of each value's uses, which can decide a
 * crash. */
string_ref_t opt_output_of(LLVMModuleRef module);
