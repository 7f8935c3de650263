/* blocks.h - the functions and basic blocks of the libraries that a runner loads for one LLVM. */
#pragma once

#include "proto/runner/coverage.h"
#include "worker/lib/toolchain/toolchain.h"

typedef struct {
    const char *path; /* interned */
    GMappedFile *content;
    guint64 offset_in_content; /* of PLACE's first page */
    cg_covered_file_t place;
} cg_code_file_t;

typedef struct {
    guint32 file; /* its index */
    guint32 first_block, blocks;
} cg_code_function_t;

typedef struct {
    GArray *files;     /* of cg_code_file_t */
    GArray *functions; /* of cg_code_function_t, in the order of their addresses */
    GArray *blocks; /* of guint32, rising: their offsets in the file of proto/runner/coverage.h */
    guint32 end;    /* of the code in that file */
} cg_block_map_t;

/* "blocks", or "functions" where this host's instructions cannot be decoded, so that each function
 * counts as one block. */
extern const char *const cg_coverage_unit;

/* The map of TOOLCHAIN, which must have a library. Decoding takes seconds, so a process does it
 * once, and keeps the map. Thread-safe. */
const cg_block_map_t *cg_block_map(const cg_toolchain_t *toolchain, GError **error);

/* Sets *NUMBER to the index of the block at OFFSET. FALSE if none begins there. */
gboolean cg_block_number(const cg_block_map_t *map, guint32 offset, guint32 *number);
