/* normalise.h - the part of a crash's words that is the same whenever its cause is. */
#pragma once

#include "worker/crash/crash.h"

/* Both are owned by the caller. */
char *cg_normalised_message(const cg_crash_t *crash);

/* PASS without its backend's name: "Instruction Selection" for every selector. */
char *cg_generic_pass(const char *pass);
