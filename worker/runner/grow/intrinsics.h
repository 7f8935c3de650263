/* intrinsics.h - a call of an intrinsic after an example, with other types and operands. */
#pragma once

#include "worker/runner/grow/overloads.h"

/* Calls the intrinsic that EXAMPLE calls, with types that suit STEP. NULL if it returns nothing, or
 * the order's target may lack it. */
LLVMValueRef build_intrinsic(const step_t *step, LLVMValueRef example);
