/* launch.h - starts one of a toolchain's programs under a memory limit. */
#pragma once

#include "proto/base/files.h"
#include "worker/lib/exec/child.h"
#include "worker/lib/toolchain/toolchain.h"

/* Like cg_child_start(), but the words of SPAWN are a tool's name and arguments. */
gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   cg_child_t *child, GError **error);
