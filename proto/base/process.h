/* process.h - runs other programs without forking. An MPI rank must not fork, since some networks
 * then corrupt its registered memory, and g_spawn does. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    const char *const *words;  /* the first is looked up on the PATH */
    char **environment;        /* or NULL for this process's */
    int input, output, errors; /* its only descriptors; 0 stands for /dev/null */
    gboolean is_detached;      /* in a session of its own, out of reach of Ctrl-C */
} cg_process_t;

/* Returns its id, for the caller to wait for, or 0 with ERROR set. */
pid_t cg_process_start(const cg_process_t *process, GError **error);

/* Waits for it, and sets *STATUS as waitpid() does. OUTPUT and ERRORS, unless NULL, get what it
 * printed, for the caller to free. Fails only if it could not be run. */
gboolean cg_process_run(cg_process_t process, char **output, char **errors, int *status,
                        GError **error);
