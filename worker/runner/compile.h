/* compile.h - the steps of llc and opt, through the C API.
 *
 * Each step runs under the guard, and ends through exit(1) where the tool would. A job frees
 * nothing, since the snapshot is restored afterwards. */
#pragma once

#include "proto/runner/protocol.h"
#include "worker/runner/llvm.h"

extern struct job {
    cg_request_t request;
    const char *strings[CG_STRINGS];
    const char *module; /* ends in NUL */
    size_t module_size;
    volatile cg_phase_t phase;
    string_ref_t output;           /* for the reply */
    volatile bool is_output_final; /* the job counts as done, however it ends */
} job;

/* Makes, before the snapshot, the lazy globals that no backend has a part in. */
void compile_first(void);

/* A C++ function can keep its name and still change, as when a class that it takes is laid out
 * anew. If a small function then compiles only without some capabilities, they are given up. */
void compile_distrust_what_fails(void);

/* Undoes the last job, does this one, and sets its output. The reply lacks its size and time. */
cg_reply_t compile_request(void);

/* Carries out a cg_grow_request_t, which is the job's module. The code is in grow/. It runs under
 * the guard like a compile, so a crash of this code costs one batch. */
void grow(void);
