/* crash.h - the facts in the text of one crash, from which its verdict and signature follow. */
#pragma once

#include "proto/model/outcome.h"
#include "worker/lib/crash/line.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/crash/stack.h"

/* Strings are borrowed from the lines, and "" when unknown. */
typedef struct {
    cg_outcome_t outcome;
    cg_ending_kind_t ending;
    /* The line that names the cause, which for a crash after an error is the error. Of the kind
     * CG_LINE_OTHER if there is none. */
    const cg_line_t *cause;
    const char *message;
    const char *detail; /* the instruction or node that MESSAGE is about */
    const char *pass;
    const char *function;
    const char *command;
    const char *backend;
    const char *unknown_cpu;
    const char *exception;   /* its code on Windows, in hex */
    gboolean in_ir_pipeline; /* under the new pass manager, not in the code generator */
    /* If the new pass manager ran the code generator, its own name for PASS; else NULL. */
    char *new_pass_name;
    gboolean pass_is_from_command;
    GArray *frames;
    cg_stack_t stack;
    char *pass_storage;
} cg_crash_t;

/* What is known of a crash from outside its own lines. Each may be NULL. */
typedef struct {
    const char *backend; /* overrides the text */
    const char *command; /* the rest are used if the text has nothing better */
    const char *triple;
    const char *mentioned; /* a command that a sentence speaks of */
} cg_crash_context_t;

/* LINES and CONTEXT's strings must outlive CRASH. */
void cg_crash_init(cg_crash_t *crash, const cg_line_t *lines, size_t count,
                   const cg_crash_context_t *context);
void cg_crash_clear(cg_crash_t *crash);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_crash_t, cg_crash_clear)

/* The file name in a Unix or Windows PATH, borrowed from it. */
const char *cg_last_path_component(const char *path);

/* The name of the backend in whose source folder or generated files PATH lies, or NULL. */
const char *cg_backend_of_source(const char *path);

/* The title that the legacy pass manager prints for the pass that the new one calls NAME: its
 * class, or its word in a pipeline. Owned by the caller. */
char *cg_pass_title(const char *name, const char *backend);

/* Sets SIGNATURE's verdict and reason from CRASH and the normalised message. */
void cg_judge(const cg_crash_t *crash, cg_signature_t *signature);

/* Whether the cause of CRASH is an error message, fatal or not. */
gboolean cg_crash_is_error(const cg_crash_t *crash);

/* Whether an error comes from a check in a helper, and so only says that some caller is wrong. */
gboolean cg_error_blames_caller(const char *normalised);

/* Whether CRASH is what its backend does with any code once it is given a CPU it does not know. */
gboolean cg_crash_is_from_unknown_cpu(const cg_crash_t *crash);

/* The id, title and verdict of CRASH. Owned by the caller. */
cg_signature_t *cg_signature_of_crash(const cg_crash_t *crash);
