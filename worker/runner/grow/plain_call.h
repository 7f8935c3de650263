/* plain_call.h - a first call of any intrinsic that the LLVM at hand declares. None is named here.
 */
#pragma once

#include "worker/runner/grow/overloads.h"

/* Fills the draft with one call, on plain types, that the verifier takes. False if none is found.
 */
bool build_plain_call(unsigned id);
