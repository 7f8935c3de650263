/* intrinsics.h - calls of any intrinsic that the LLVM at hand declares. Their types and constraints
 * are found by asking LLVM, so no intrinsic is named here. */
#pragma once

#include "worker/runner/grow/step.h"

/* The id of the intrinsic that INSTRUCTION calls, or 0. */
unsigned intrinsic_of(LLVMValueRef instruction);

/* Whether a call of it may go to any target, with any types. */
bool intrinsic_is_portable(unsigned id);

/* Calls the intrinsic that EXAMPLE calls, with types that suit STEP. NULL if it returns nothing, or
 * the order's target may lack it. */
LLVMValueRef build_intrinsic(const step_t *step, LLVMValueRef example);

/* Fills the draft with one call, on plain types, that the verifier takes. False if none is found.
 */
bool build_plain_call(unsigned id);
