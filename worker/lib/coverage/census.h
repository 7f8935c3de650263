/* census.h - what share of one LLVM has been reached, for each backend and for shared code. */
#pragma once

#include "worker/lib/coverage/blocks.h"

/* Of one block. The higher of two is kept. */
typedef enum {
    CG_UNREACHED,
    CG_REACHED_BY_GROWING,
    CG_REACHED_BY_CORPUS
} cg_reach_state_t;

typedef struct {
    const char *name;
    guint32 blocks;
} cg_unreached_function_t;

/* The code of one backend, or the code that is no backend's. */
typedef struct {
    const char *backend; /* "" for shared code */
    guint32 reached, total, grown;
    /* Those with a name that nothing has entered; empty if nothing of this code was reached. */
    GPtrArray *passes;
    GArray *functions; /* of cg_unreached_function_t: the largest few */
} cg_code_share_t;

typedef struct {
    guint32 sweep;
    const char *build, *llvm;
    const char *unit; /* as cg_coverage_unit */
    guint32 reached, total, grown;
    gboolean has_symbols; /* else only the functions that shared code exports are named */
    cg_code_share_t shared;
    GArray *backends; /* of cg_code_share_t, by name */
} cg_coverage_t;
CG_DECLARE_RECORD(cg_coverage)

/* STATES has a cg_reach_state_t for each block of MAP, which is TOOLCHAIN's. */
cg_coverage_t *cg_coverage_census(const cg_toolchain_t *toolchain, const cg_block_map_t *map,
                                  const guint8 *states);
