/* copy.h - code after the model of a parent's, with changes. */
#pragma once

#include "worker/runner/grow/flow.h"

/* Adds a run of FUNCTION's instructions at the builder's place. What they take from outside the
 * run comes from the draft, so that two runs are spliced. */
void copy_run(LLVMValueRef function);

/* Fills the empty draft with all of FUNCTION. False, with nothing done, if it is too large or its
 * control flow is of a kind that is not copied. */
bool copy_whole(LLVMValueRef function);
