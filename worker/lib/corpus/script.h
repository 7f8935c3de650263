/* script.h - follows a module through lines of shell commands, and keeps what llc and opt do to
 * it. Files written by one line are known to the next. */
#pragma once

#include "proto/model/stage.h"

typedef struct {
    const cg_stage_t *stages;
    gboolean expects_failure;
} cg_pipe_t;

typedef struct {
    GPtrArray *pipes;  /* of cg_pipe_t, in order */
    guint unusable;    /* llc and opt commands that are in no pipe */
    GHashTable *files; /* private */
} cg_script_t;

cg_script_t *cg_script_new(void);
void cg_script_free(cg_script_t *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_script_t, cg_script_free)

void cg_script_add_line(cg_script_t *script, const char *line);
