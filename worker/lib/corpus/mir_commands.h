/* mir_commands.h - commands that read MIR. llc tells MIR by a file's name, and a job's input has
 * none, so such a stage needs the flag -x=mir. Pure and thread-safe. */
#pragma once

#include "proto/model/config.h"

#define CG_MIR_FLAG "-x=mir"

gboolean cg_stage_reads_mir(const cg_stage_t *stage);
gboolean cg_stage_writes_mir(const cg_stage_t *stage);

/* STAGES with that flag wherever one gets MIR: from the stage before it, or as the module if
 * STARTS_WITH_MIR. NULL if opt would get MIR. */
const cg_stage_t *cg_stages_reading_mir(const cg_stage_t *stages, gboolean starts_with_mir);
