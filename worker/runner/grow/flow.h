/* flow.h - new code: operations, and the branches and loops around them. */
#pragma once

#include "worker/runner/grow/operations.h"

/* Adds COUNT random pieces of code at the builder's place, which is an open block again afterwards.
 */
void generate(unsigned count);
