/* stack.h - the frames of a stack trace, in the formats of LLVM, sanitizers, rustc and debuggers,
 * and what they say about where LLVM failed. */
#pragma once

#include <glib.h>

typedef struct {
    char *name; /* without return type, parameters and template arguments; "" if it has none */
    guint64 address;
    int number;         /* -1 in a format that has none */
    gboolean system;    /* in the C or C++ library, a sanitizer or the runner */
    gboolean in_header; /* its source is a public header, where a build has line tables */
} cg_frame_t;

/* Fills FRAME, whose name the caller frees, if LINE is a frame. LINE has no leading space. */
gboolean cg_frame_parse(const char *line, cg_frame_t *frame);

/* The qualified name in a C++ DECLARATION, as in cg_frame_t. Owned by the caller. */
char *cg_function_name(const char *declaration);

/* NAME without "llvm::", borrowed from it. */
const char *cg_function_short_name(const char *name);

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
