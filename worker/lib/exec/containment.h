/* containment.h - starts a tool or a runner under what the user and the kernel allow a compile:
 * files by Landlock, and system calls by seccomp. That is the same for all threads. */
#pragma once

#include "proto/settings/settings.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/exec/child.h"
#include "worker/lib/toolchain/toolchain.h"

/* The version of Landlock's ABI, or 0 on a kernel without it. */
guint cg_landlock_version(void);

/* Whether this kernel can filter system calls. */
gboolean cg_has_seccomp(void);

/* Call one of these before the first compile. Until then the mode is strict, with no paths. */
gboolean cg_containment_configure(const cg_settings_t *settings, GError **error);
void cg_containment_set(const cg_containment_t *containment);

const cg_containment_t *cg_containment(void);

/* Whether children are put under Landlock. */
gboolean cg_containment_limits_files(void);

/* Whether a tool could read any of the user's files here, and the user has not agreed to that.
 * It must then be given no input that can name a file. */
gboolean cg_containment_distrusts_tools(void);

/* Fails if so, and says that WHAT is therefore refused. */
gboolean cg_containment_admit(const char *what, GError **error);

/* Whether the textual IR or MIR might name a file: for coverage, or in .include or .incbin. */
gboolean cg_may_name_files(GBytes *ir);

/* Whether a compile failed only because it could not get at a file or a program. */
gboolean cg_is_denial(const cg_signature_t *failure);

/* Fails with WHAT and a tool's TEXT, and says what to do if that speaks of a denied access. */
gboolean cg_containment_fail(GError **error, const char *what, const char *text);

/* Whether a runner must not be given MODULE, since this kernel has no seccomp either. */
gboolean cg_containment_distrusts_runner(GBytes *module);

/* --- Starting a contained process --- */

/* Whether WORDS are at most 32 KiB long. */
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
