/* launch.h - starts a tool or a runner, limited and contained. */
#pragma once

#include "worker/lib/exec/child.h"
#include "worker/lib/toolchain/toolchain.h"

/* Linux takes no word of over 128 KiB, and a command must also fit in an issue. */
enum {
    CG_COMMAND_BYTES_MAX = 32 << 10
};

gboolean cg_command_fits(const char *const *words);

/* What a tool may use besides its own files and the descriptors that it is given. The lists hold
 * absolute paths, and may be NULL. The tool does not run in the user's working folder. */
typedef struct {
    const char *const *readable; /* files, and whole folders */
    const char *const *programs; /* those that it may start */
    const char *folder; /* the one that it may write; also its TMPDIR. If NULL, a tool that starts
                         * programs gets one of its own. */
} cg_access_t;

/* The words of SPAWN are a tool's name or absolute path, and its arguments. MEMORY_MB limits its
 * memory, and the size of its output. ACCESS may be NULL. */
gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   const cg_access_t *access, cg_child_t *child, GError **error);

/* Forgets which files each tool loads, for when it has been rebuilt. Call it while no job runs. */
void cg_forget_dependencies(void);

/* Once it has loaded LLVM, a runner can open no file but those that the user allows. */
gboolean cg_launch_runner(cg_spawn_t spawn, cg_child_t *child, GError **error);
