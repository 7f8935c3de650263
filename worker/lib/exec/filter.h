/* filter.h - seccomp: the system calls that a process may make. No filter allows a socket, or a
 * change to a file's owner, mode or times. */
#pragma once

#include "proto/base/files.h"

/* What a process may do beyond computing, and using the descriptors that it has. */
typedef enum {
    CG_CALLS_READ = 1 << 0, /* load a program, and open files to read them */
    CG_CALLS_WRITE = 1 << 1,
    CG_CALLS_SPAWN = 1 << 2,
    CG_CALLS_ALL = (1 << 3) - 1
} cg_calls_t;

/* Whether this kernel can filter system calls. */
gboolean cg_has_seccomp(void);

/* A file that holds the BPF program for CALLS. It is made once, and must not be closed. -1 on
 * failure. */
int cg_filter_for(cg_calls_t calls, GError **error);
