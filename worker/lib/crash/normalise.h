/* normalise.h - a crash's message without the details that vary from module to module. */
#pragma once

#include "proto/model/backend.h"
#include "worker/lib/crash/crash.h"

/* Both are owned by the caller. */
char *cg_normalised_message(const cg_crash_t *crash);

/* PASS without its backend's name: "Instruction Selection" for every selector. */
char *cg_generic_pass(const char *pass);

/* The backend that owns the intrinsic on which type legalization gave up, or NULL. Only an
 * assertion build names it. */
const cg_backend_t *cg_node_intrinsic_owner(const char *normalised);
