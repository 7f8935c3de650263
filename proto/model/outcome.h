/* outcome.h - what happened to a job, what it means, and why work was left out.
 * The numbers are stored: add at the end of a list only. */
#pragma once

#include <glib.h>

typedef enum {
    CG_OK,
    CG_ASSERTION,
    CG_UNREACHABLE,
    CG_FATAL,
    CG_VERIFIER,
    CG_SIGNAL,
    CG_TIMEOUT,
    CG_MEMORY,
    CG_DIAGNOSTIC,
    CG_INVALID,
    CG_SKIPPED,
    CG_OUTCOMES
} cg_outcome_t;

typedef enum {
    CG_VERDICT_BUG,
    CG_VERDICT_GAP,
    CG_VERDICT_FOREIGN,
    CG_VERDICT_INVALID,
    CG_VERDICT_RESOURCE,
    CG_VERDICTS
} cg_verdict_t;

typedef enum {
    CG_REASON_NONE,
    /* a file that is no module */
    CG_REASON_NOT_IR,
    CG_REASON_EMPTY,
    CG_REASON_TOO_LARGE,
    CG_REASON_UNREADABLE,
    CG_REASON_UNSAFE,
    /* an invalid module */
    CG_REASON_SYNTAX,
    CG_REASON_BROKEN,
    CG_REASON_TRUNCATED,
    CG_REASON_TOO_NEW,
    /* a skipped job, or a function left out of one */
    CG_REASON_NO_CODE,
    CG_REASON_INTRINSIC,
    CG_REASON_INLINE_ASM,
    CG_REASON_CALLING_CONVENTION,
    CG_REASON_ADDRESS_SPACE,
    CG_REASON_TYPE,
    CG_REASON_PLATFORM,
    CG_REASON_NO_COMMAND,
    CG_REASON_NO_BACKEND,
    CG_REASON_CHANGED,
    CG_REASON_KILLED,
    /* an invalid job of a valid module */
    CG_REASON_NOT_FOR_TARGET,
    /* a skipped job for the target of a RUN line */
    CG_REASON_SURPLUS_TARGET,
    CG_REASON_DEAD_TARGET,
    /* a skipped job of --as-written */
    CG_REASON_UNSUPPORTED,
    /* a job that is skipped to protect the user or the sweep */
    CG_REASON_DENIED,
    CG_REASON_UNCONTAINED,
    CG_REASON_LONG_COMMAND,
    CG_REASON_TOO_DEEP,
    CG_REASON_SET_ASIDE,
    /* a skipped job of the matrix */
    CG_REASON_MIR,
    /* a module that is left out, or a skipped job */
    CG_REASON_DAMAGED,
    /* a source that gives no module */
    CG_REASON_NO_CLANG,
    CG_REASON_NOT_COMPILED,
    CG_REASON_FRONT_END_CRASH,
    /* a file that the system did not deliver; with CG_REASON_UNREADABLE its content is at fault */
    CG_REASON_READ_ERROR,
    /* a job that was given only a part of the time limit, and needed more */
    CG_REASON_SLOW_MODULE,
    CG_REASONS
} cg_reason_t;

extern const char *const cg_outcome_names[];
const char *cg_outcome_name(cg_outcome_t outcome);
const char *cg_verdict_name(cg_verdict_t verdict);
gboolean cg_verdict_parse(const char *name, cg_verdict_t *verdict);

/* A few words for people and for JSON, such as "inline asm of another target". */
const char *cg_reason_name(cg_reason_t reason);

/* True if a node could not read a file, which another node might. */
static inline gboolean cg_reason_is_read_failure(cg_reason_t reason)
{
    return reason == CG_REASON_CHANGED || reason == CG_REASON_READ_ERROR;
}

/* True of a reason that lies in the host or the settings. The work is left undone, and the next
 * sweep tries again. */
static inline gboolean cg_reason_is_temporary(cg_reason_t reason)
{
    return cg_reason_is_read_failure(reason) || reason == CG_REASON_DAMAGED ||
           reason == CG_REASON_NO_CLANG || reason == CG_REASON_KILLED ||
           reason == CG_REASON_DENIED || reason == CG_REASON_UNCONTAINED ||
           reason == CG_REASON_SET_ASIDE;
}

/* True of the outcomes that have a bug id. */
static inline gboolean cg_outcome_is_failure(cg_outcome_t outcome)
{
    return outcome != CG_OK && outcome != CG_INVALID && outcome != CG_SKIPPED;
}

/* True of a job that ran out of time or memory. */
static inline gboolean cg_outcome_is_limit(cg_outcome_t outcome)
{
    return outcome == CG_TIMEOUT || outcome == CG_MEMORY;
}

/* How a failed compiler process ended, which LLVM's own output does not say. */
typedef enum {
    CG_ENDING_NONE,
    CG_ENDING_STATUS,
    CG_ENDING_SIGNAL,
    CG_ENDING_STUCK, /* timed out, and no sample showed it moving to another pass or function */
    CG_ENDING_SLOW,  /* timed out while making progress */
    CG_ENDING_MEMORY,
} cg_ending_kind_t;

typedef struct {
    cg_ending_kind_t kind;
    int code; /* the exit status or the signal */
} cg_ending_t;

/* An ending is stored as the last line of the crash text. */
#define CG_ENDED_BY_STATUS "cgsweep: exit status "      /* + "1" */
#define CG_ENDED_BY_SIGNAL "cgsweep: killed by signal " /* + "SIGSEGV" */
#define CG_ENDED_STUCK "cgsweep: timed out in one pass"
#define CG_ENDED_SLOW "cgsweep: timed out while making progress"
#define CG_ENDED_OUT_OF_MEMORY "cgsweep: out of memory"

/* The crash text of a stage whose output alone is over the memory limit. */
#define CG_OUTPUT_TOO_LARGE "cgsweep: the output does not fit in --memory\n"

/* OUTPUT with the line of ENDING added, owned by the caller. ENDING is not CG_ENDING_NONE. */
char *cg_ending_append(const char *output, cg_ending_t ending);
cg_ending_kind_t cg_ending_of_line(const char *line);

/* "SIGSEGV", or NULL for a signal that a program does not bring on itself. */
const char *cg_fault_name(int signal);
