/* crash_log.h - the inputs on which cgsweep itself has crashed. The death of a rank ends an MPI
 * job, so without this a resumed sweep would die on the same input for ever. It is a file, since a
 * dying rank cannot reach Redis. */
#pragma once

#include <glib.h>

/* Reads the log in FOLDER, and adds to it from now on. Call it before slots start. */
void cg_crash_log_open(const char *folder);

/* Lets this thread log an overflow of its stack too. Pass the result to the second function. */
void *cg_crash_log_enter_thread(void);
void cg_crash_log_leave_thread(void *stack);

/* A crash of this thread is from now on blamed on the input NAME, or on none if that is NULL. */
void cg_crash_log_blame(const char *name);

/* NULL, or if NAME has been blamed twice, what to tell the user. Borrowed. */
const char *cg_crash_log_objection(const char *name);
