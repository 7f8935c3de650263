/* reach.h - what a compile reached, read from the assembly that it emitted. That works on any build
 * of LLVM, stripped or not. */
#pragma once

#include "worker/tasks/grow/batch.h"

/* Proposes to keep the members of BATCH for which ASSEMBLY has a new form of instruction. */
gboolean cg_keep_reaching(cg_grower_t *grower, const cg_batch_t *batch, GBytes *assembly,
                          GError **error);
