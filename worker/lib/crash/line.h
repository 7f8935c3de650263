/* line.h - what each line of LLVM's output is. */
#pragma once

#include "proto/model/outcome.h"
#include "worker/lib/crash/stack.h"

typedef enum {
    CG_LINE_OTHER,
    /* lines that say what went wrong */
    CG_LINE_ASSERTION,
    CG_LINE_UNREACHABLE,
    CG_LINE_FATAL,
    CG_LINE_BAD_MACHINE_CODE,
    CG_LINE_SANITIZER,
    CG_LINE_ABORT, /* from the C or C++ library */
    CG_LINE_NO_MEMORY,
    CG_LINE_ERROR,
    CG_LINE_BAD_INPUT,
    CG_LINE_BAD_COMMAND,
    /* the stack dump */
    CG_LINE_DUMP,
    CG_LINE_ARGUMENTS,
    CG_LINE_PASS,
    CG_LINE_EXCEPTION, /* its code, on Windows */
    CG_LINE_FRAME,
    /* how the process ended */
    CG_LINE_SIGNAL,
    CG_LINE_STATUS,
    CG_LINE_STUCK,
    CG_LINE_SLOW,
    /* context */
    CG_LINE_VERIFIED_PASS,
    CG_LINE_INSTRUCTION,
    CG_LINE_NODE, /* the node that an assertion build prints before it gives up */
    CG_LINE_UNKNOWN_CPU,
    CG_LINE_TRIPLE,
    /* only in pasted text */
    CG_LINE_PROMPT,
    CG_LINE_DEBUGGER,
    CG_LINE_KINDS
} cg_line_kind_t;

typedef struct {
    cg_line_kind_t kind;
    cg_ending_kind_t ending; /* if cgsweep wrote this line */
    const char *text;        /* the whole line, without surrounding space */
    gboolean indented;
    gboolean in_prose; /* words stand before what was recognised, so it may be a quotation */
    /* What the line says, and where. These are NULL in a line of the kinds OTHER, FRAME, PROMPT and
     * DEBUGGER, and otherwise "" where absent. */
    char *what, *file, *function;
    cg_frame_t frame;
    /* Only in pasted text: */
    char *command; /* that the line shows or speaks of, or NULL */
    guint fences;  /* Markdown's, up to here; odd within a block of code */
} cg_line_t;

/* Whether LINE is the fatal error that follows the machine verifier's complaints. */
gboolean cg_line_ends_machine_verifier(const cg_line_t *line);

typedef struct {
    char *storage;
    cg_line_t *lines;
    size_t count;
} cg_lines_t;

cg_lines_t *cg_lines_read(const char *text);
void cg_lines_free(cg_lines_t *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_lines_t, cg_lines_free)

/* An echo is where LLVM's output repeats the module: names, strings, inline asm and metadata. It
 * can say anything, so it must not be read as LLVM's own words. */

/* TEXT with the line breaks inside the module's names spelt as in IR, so that no name starts a
 * line. Owned by the caller. */
char *cg_echo_fold(const char *text);

/* How many bytes of LINE stand before the first that may come from the module. */
size_t cg_echo_start(const char *line);

/* Whether LINE is the caret under a line of source that a diagnostic shows. */
gboolean cg_echo_is_caret(const char *line);

/* NAME without IR's escapes, as LLVM prints it in messages. Owned by the caller. */
char *cg_echo_unescape(const char *name);
