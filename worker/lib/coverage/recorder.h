/* recorder.h - the copy of one LLVM's code through which runners record the blocks that they
 * reach, each once. See proto/runner/coverage.h. */
#pragma once

#include "proto/base/files.h"
#include "worker/lib/coverage/blocks.h"

typedef struct {
    cg_descriptor_t file;   /* for runners */
    cg_descriptor_t beacon; /* by which the node's other ranks find FILE, or -1 */
    cg_coverage_header_t *header;
    gsize size;
    _Atomic guint32 *log;
    guint32 log_capacity;
    guint32 claims; /* as in the header, if this process has made the file */
} cg_recorder_t;

/* One in which no block has been reached. */
cg_recorder_t *cg_recorder_new(const cg_toolchain_t *toolchain, GError **error);

/* The one that all ranks with this NODE_ID share. The first to ask makes it. */
cg_recorder_t *cg_recorder_of_node(const cg_toolchain_t *toolchain, guint32 node_id,
                                   GError **error);

void cg_recorder_free(cg_recorder_t *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_recorder_t, cg_recorder_free)

/* The offset of a reached block that nobody on the node has taken yet, or 0. Runners write it, so
 * it may be any number. Thread-safe. */
guint32 cg_recorder_take(cg_recorder_t *recorder);

/* Sets the traps of BLOCKS, of guint32, again, and empties the log. Call it between jobs, and only
 * on a recorder that one thread has to itself. */
void cg_recorder_rearm(cg_recorder_t *recorder, const GArray *blocks);
