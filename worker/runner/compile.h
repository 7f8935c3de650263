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
    volatile bool needs_verifying; /* its pipeline had no IR verifier */
} job;

/* Makes, before the snapshot, the lazy globals that no backend has a part in. */
void compile_first(void);

/* Compiles a small function for LLVM's default target, in every way that a job might. */
void compile_sample(void);

/* Learns, by compiling a sample, which pass manager the job's backend uses. */
bool compile_must_ask_pass_manager(void);
void compile_ask_pass_manager(void);

/* Builds the job's target machine, to be kept by compile_keep_machine(), which numbers it. */
void compile_warm(void);
uint32_t compile_keep_machine(void);

/* Parses and verifies the module for the job's target; then generates code or runs passes. */
void compile_parse(void);
void compile_parsed(void);

/* Fails if the backend's IR passes left the module broken, however they ended. */
void compile_verify_afterwards(void);

/* Parses and verifies the module, as it is or for the job's triple, and sets job.output. */
void compile_print(void);
