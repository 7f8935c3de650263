/* cgroup.h - the memory limit that cgroups, v1 or v2, put on a process. */
#pragma once

#include <glib.h>

/* In bytes: the least limit of the process's own cgroup and those above it, or G_MAXUINT64.
 * PROCESS is its folder in /proc. */
guint64 cg_cgroup_memory_limit(const char *process);
