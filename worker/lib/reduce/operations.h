/* operations.h - what a module's instructions do, whatever their types and names.
 * Pure functions of IR text. */
#pragma once

#include <glib.h>

typedef enum {
    CG_OPERATION_PLUMBING = 1, /* moves values or control about, as any reduction may have to */
    CG_OPERATION_COMMON = 2,   /* computes */
    CG_OPERATION_RARE = 4,     /* an intrinsic, or an instruction that few functions have */
} cg_operation_kind_t;

/* The distinct operations of KINDS in MODULE, sorted; intrinsics lose their type suffixes.
 * Owned by the caller. */
char **cg_operations(const char *module, cg_operation_kind_t kinds);

/* Whether MODULE has a target's own intrinsics or scalable vectors. */
gboolean cg_uses_extensions(const char *module);
