/* intrinsics.h - calls of any intrinsic that the LLVM at hand declares. None is named here. */
#pragma once

#include "worker/runner/grow/draft.h"

/* The id of the intrinsic that INSTRUCTION calls, or 0. */
unsigned intrinsic_of(LLVMValueRef instruction);

/* Without the suffixes of its types. */
string_ref_t intrinsic_name(unsigned id);

bool intrinsic_is_of_target(unsigned id);

/* Whether a call of it may go to any target, with any types. */
bool intrinsic_is_portable(unsigned id);

/* Calls the intrinsic that EXAMPLE calls, with types that suit STEP. NULL if it returns nothing, or
 * the request's target may lack it. */
LLVMValueRef build_intrinsic(const step_t *step, LLVMValueRef example);

/* Fills the draft with one call on plain types that the verifier takes. False if there is none. */
bool build_plain_call(unsigned id);
