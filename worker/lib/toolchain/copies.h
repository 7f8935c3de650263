/* copies.h - compressed copies of builds' tools, which outlive a rebuild of their tree.
 * They lie in one FOLDER, under their builds' ids. */
#pragma once

#include "worker/lib/toolchain/toolchain.h"

/* Below the state folder. */
#define CG_COPIES_FOLDER "builds"

typedef enum {
    CG_COPY_OF_SWEEP,
    CG_COPY_OF_BISECTION, /* the first to go when room is short */
    CG_COPY_KINDS
} cg_copy_kind_t;

typedef struct {
    const char *folder;
    cg_copy_kind_t kind;
    const char
        *tree; /* the folder that the next build will overwrite; NULL for the tools' prefix */
    guint64 bytes_max;
    const volatile int *interrupt;
} cg_copying_t;

/* Saves llc, opt, the code that they load and for a sweep llvm-reduce, or marks an earlier copy as
 * the newest. */
gboolean cg_copy_save(const cg_copying_t *copying, const cg_toolchain_t *toolchain, GError **error);

gboolean cg_copy_exists(const char *folder, const char *build);

/* Unpacks the copy of BUILD, and describes it in *COPY. It stays until cg_copies_release(). Fails
 * unless it runs as that same build. */
gboolean cg_copy_open(const char *folder, const char *build, cg_toolchain_t *copy, GError **error);

/* Lets go of all that this process has unpacked. */
void cg_copies_release(void);

/* As SWEPT_MAX, leaves the copies of sweeps alone. */
#define CG_ALL_SWEPT G_MAXUINT

/* Removes what was unpacked, and the oldest copies beyond SWEPT_MAX of sweeps or BYTES_MAX in all.
 * A copy that some process has open stays. */
void cg_copies_trim(const char *folder, guint swept_max, guint64 bytes_max);

/* Removes the copies of sweeps' builds but for those in KEPT, a set of interned ids. If that is
 * NULL it removes every copy. Returns how many. */
guint cg_copies_drop(const char *folder, GHashTable *kept, gboolean is_dry);
