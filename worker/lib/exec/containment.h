/* containment.h - what the user and the kernel allow a compile: files by Landlock, and system calls
 * by seccomp. It is the same for all threads. */
#pragma once

#include "proto/base/files.h"
#include "proto/settings/settings.h"
#include "worker/lib/crash/signature.h"

/* --- Landlock: the files that a process may use. It is denied all others. --- */

typedef enum {
    CG_MAY_READ,
    CG_MAY_RUN,   /* and read */
    CG_MAY_WRITE, /* and read, and create and remove plain files and folders */
} cg_right_t;

/* The version of Landlock's ABI, or 0 on a kernel without it. */
guint cg_landlock_version(void);

/* Keep it for as long as a process is under it: a rule is for an inode, and on 9p (WSL 2) or
 * eCryptfs a path gets a new inode unless it stays open. */
typedef struct {
    cg_descriptor_t descriptor;
    GArray *open_paths; /* of cg_descriptor_t */
} cg_ruleset_t;

void cg_ruleset_free(cg_ruleset_t *ruleset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_ruleset_t, cg_ruleset_free)

/* PATHS, which may be NULL, are files or whole folders. Those that do not exist are passed over. */
void cg_ruleset_allow(cg_ruleset_t *ruleset, cg_right_t right, const char *const *paths);

/* --- seccomp: the system calls that a process may make ---
 *
 * No filter allows a socket, or a change to a file's owner, mode or times. */

/* What a process may do beyond computing, and using the descriptors that it has. */
typedef enum {
    CG_CALLS_READ = 1 << 0, /* load a program, and open files to read them */
    CG_CALLS_WRITE = 1 << 1,
    CG_CALLS_SPAWN = 1 << 2,
    CG_CALLS_ALL = (1 << 3) - 1
} cg_calls_t;

/* Whether this kernel can filter system calls. */
gboolean cg_has_seccomp(void);

/* --- The user's choice --- */

/* Call one of these before the first compile. Until then the mode is strict, with no paths. */
gboolean cg_containment_configure(const cg_settings_t *settings, GError **error);
void cg_containment_set(const cg_containment_t *containment);

const cg_containment_t *cg_containment(void);

/* Whether children are put under Landlock. */
gboolean cg_containment_limits_files(void);

/* Sets *RULESET to a new one that holds the user's paths, or to NULL if Landlock is not used. */
gboolean cg_containment_ruleset(cg_ruleset_t **ruleset, GError **error);

/* Sets *FILTER to a file that holds the BPF program for CALLS, or to -1 if seccomp is not used. The
 * file must not be closed. */
gboolean cg_containment_filter(cg_calls_t calls, int *filter, GError **error);

/* The calls that it takes to use the user's paths. */
cg_calls_t cg_containment_further_calls(void);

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
