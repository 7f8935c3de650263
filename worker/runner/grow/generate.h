/* generate.h - the bodies of functions: new code, and a parent's code with changes. */
#pragma once

#include "worker/runner/grow/operations.h"

/* Fills the empty draft. Returns the part that its parent came from, counting from 1, or 0. */
unsigned generate_body(void);
