/* tool_flags.h - what the flags of llc and opt do. NAME is a flag without dashes or value. */
#pragma once

#include "proto/model/config.h"

typedef enum {
    CG_FLAG_KEEP,
    CG_FLAG_DROP,     /* writes a file, loads code, starts a program, or only chooses the output */
    CG_FLAG_UNUSABLE, /* the command means something else without it, and cannot run with it */
} cg_flag_use_t;

/* VALUE is NULL for a bare flag. */
cg_flag_use_t cg_flag_use(const char *name, const char *value);

/* The configuration that runs STAGES without retargeting. Its triple, CPU, features, level,
 * selector, verifier and passes are read from the last stage's flags. */
cg_config_t cg_written_config(const cg_stage_t *stages);
