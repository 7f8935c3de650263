/* commands.h - the llc and opt commands that lines of shell apply to a module, and what their
 * flags do. Pure and thread-safe. */
#pragma once

#include "proto/model/config.h"

typedef enum {
    CG_FLAG_KEEP,
    CG_FLAG_DROP,     /* writes a file, loads code, starts a program, or only chooses the output */
    CG_FLAG_UNUSABLE, /* the command means something else without it, and cannot run with it */
} cg_flag_use_t;

/* NAME is a flag without its dashes and value. VALUE is NULL for a bare flag. */
cg_flag_use_t cg_flag_use(const char *name, const char *value);

/* The configuration that runs STAGES without retargeting. Its triple, CPU, features, level,
 * selector, verifier and passes are read from the last stage's flags. */
cg_config_t cg_written_config(const cg_stage_t *stages);

/* llc tells MIR by a file's name, and a job's input has none, so such a stage needs this flag. */
#define CG_MIR_FLAG "-x=mir"

gboolean cg_stage_reads_mir(const cg_stage_t *stage);
gboolean cg_stage_writes_mir(const cg_stage_t *stage);

/* STAGES with that flag on each stage that gets MIR: from the stage before it, or as the module if
 * STARTS_WITH_MIR. NULL if opt would get MIR. */
const cg_stage_t *cg_stages_reading_mir(const cg_stage_t *stages, gboolean starts_with_mir);

/* Follows a module through pipes, and through the files that earlier lines wrote. */
typedef struct {
    GArray *commands;  /* of written cg_config_t, in order; one for each pipe */
    guint unusable;    /* llc and opt commands that had to be left out */
    GHashTable *files; /* private */
} cg_script_t;

cg_script_t *cg_script_new(void);
void cg_script_free(cg_script_t *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_script_t, cg_script_free)

void cg_script_add_line(cg_script_t *script, const char *line);
