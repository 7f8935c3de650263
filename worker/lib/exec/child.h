/* child.h - starts, times and ends a runner or a tool as a child process, and keeps its stderr. */
#pragma once

#include <glib.h>

#include "proto/base/files.h"
#include "proto/model/outcome.h"

/* --- What a child printed, in bounded memory --- */

typedef struct cg_output cg_output_t;

cg_output_t *cg_output_new(void);
void cg_output_free(cg_output_t *output);

void cg_output_append(cg_output_t *output, const char *data, size_t size);

gboolean cg_output_has_stack(const cg_output_t *output);

/* Removes the last stack dump, and returns it for the caller to own; "" if there is none. */
char *cg_output_take_stack(cg_output_t *output);

/* Empties OUTPUT, and returns its text as valid UTF-8 of at most about 100 kB: its start, its end,
 * and from between them the lines that say what went wrong. */
char *cg_output_take(cg_output_t *output);

/* --- The process --- */

#define CG_RUNNER_PATH "libexec/cgsweep/cgsweep-runner"

enum {
    CG_BLOCKED_MS_MAX = 300000
};

/* For each descriptor, -1 is none. */
typedef struct {
    const char *const *words; /* the arguments of cgsweep-runner */
    int input, output;        /* its stdin and stdout */
    int errors;               /* its stderr; with none, that is collected in the child's OUTPUT */
    int socket, ruleset, filter, coverage; /* its CG_RUNNER_SOCKET and so on */
    const char *variables[5]; /* "NAME=VALUE" to add to its environment, up to a NULL */
} cg_spawn_t;

cg_spawn_t cg_spawn(const char *const *words, int input, int output);

/* VARIABLE is borrowed, and may be NULL. */
void cg_spawn_add_variable(cg_spawn_t *spawn, const char *variable);

typedef struct {
    pid_t pid;  /* 0 once it has ended */
    int errors; /* its stderr, or -1 once that is closed */
    cg_output_t *output;
    cg_scratch_t scratch; /* removed when it has ended, or NULL */
    GArray *held;         /* descriptors that stay open until it has ended, or NULL */
    int status;           /* from wait, once it has ended */
    guint32 cpu_us;       /* likewise */
    /* Time that counts against the job's limit: CPU time and time asleep. Waiting for a core
     * does not count, so a busy node causes no false timeout. */
    guint32 charged_ms;
    guint32 stopped_ms;
    guint32 blocked_ms; /* how long it has now been waiting for a disk or a file server */
    gint64 checked_at, checked_cpu_ms;
} cg_child_t;

typedef enum {
    CG_CHILD_READY,     /* the descriptor can be read, or with none, the child has ended */
    CG_CHILD_LATE,      /* it has been charged the time given */
    CG_CHILD_STOPPED,   /* someone else has suspended it, or it has long been blocked */
    CG_CHILD_CANCELLED, /* see cg_executor_stop_all() */
} cg_wait_t;

/* Starts it in a process group of its own, with a clean environment. It dies with this thread.
 * Whatever is given a module is started through containment.h instead. */
gboolean cg_child_start(cg_child_t *child, const cg_spawn_t *spawn, GError **error);

/* Restarts the clock for a new job. */
void cg_child_begin_job(cg_child_t *child);

/* Collects its stderr until DESCRIPTOR (or -1) is ready, or CHARGED_MS reaches UNTIL_MS. */
cg_wait_t cg_child_wait(cg_child_t *child, int descriptor, guint32 until_ms);

/* Kills its process group and reaps it, if it has not ended. Its output stays. */
void cg_child_end(cg_child_t *child);

/* The same for a tool whose last wait gave WAIT. A late one first gets STACK_MS to print its stack.
 * Sets *ENDING, whose kind is CG_ENDING_NONE if it passed. Returns FALSE if it was killed or
 * stopped from outside, which says nothing about LLVM. */
gboolean cg_child_finish(cg_child_t *child, cg_wait_t wait, guint32 stack_ms, cg_ending_t *ending);

/* The memory of a process that no file backs; 0 if it is gone. */
guint cg_private_mb(pid_t pid);

void cg_child_clear(cg_child_t *child);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_child_t, cg_child_clear)

/* Ends every wait, now and later, so that all jobs fail with CG_ERROR_STOPPED. Signal-safe. */
void cg_executor_stop_all(void);
gboolean cg_child_is_cancelled(void);
