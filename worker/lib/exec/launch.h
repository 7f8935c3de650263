/* launch.h - starts one of a toolchain's programs, with its input and output in memory. */
#pragma once

#include <unistd.h>

#include "worker/lib/exec/child.h"
#include "worker/lib/toolchain/toolchain.h"

typedef int cg_descriptor_t;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(cg_descriptor_t, close, -1)

/* A file in memory that holds CONTENT, or nothing if that is NULL; -1 on failure. */
cg_descriptor_t cg_memory_file(GBytes *content, GError **error);
GBytes *cg_memory_file_read(cg_descriptor_t file, GError **error);

/* Like cg_child_start(), but the words of SPAWN are a tool's name and arguments. */
gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   cg_child_t *child, GError **error);
