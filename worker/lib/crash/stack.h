/* stack.h - what a stack trace says about where LLVM failed. */
#pragma once

#include "worker/lib/crash/frame.h"

/* Strings are borrowed from the frames, and "" when unknown. */
typedef struct {
    GPtrArray *names; /* of the frames in LLVM's own code, innermost first */
    /* The innermost frame that is not a helper which everything calls; "" if it has no name. */
    const char *culprit;
    const char *helper;   /* the helper that the culprit called */
    const char *caller;   /* the next named frame above the culprit */
    const char *pass_run; /* the run method of a pass of the new pass manager */
    gboolean new_pass_manager;
    gboolean generates_code; /* under the new pass manager */
    gboolean overflowed;
    GPtrArray *cycle;        /* the names that an overflowed stack repeats, sorted */
    gboolean cycle_is_named; /* none of its frames lacks a name */
    char code_offset[16];    /* of the culprit's address within its page, in hex */
} cg_stack_t;

/* FRAMES holds cg_frame_t and must outlive STACK. GAVE_UP says that llvm_unreachable() or
 * report_fatal_error() ended the process. */
void cg_stack_init(cg_stack_t *stack, const GArray *frames, gboolean gave_up);
void cg_stack_clear(cg_stack_t *stack);

/* Whether the function NAME is a container, accessor or builder, whose failures are its caller's
 * fault. */
gboolean cg_function_is_helper(const char *name);
