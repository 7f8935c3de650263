/* script.h - finds the llc and opt commands that lines of shell apply to a module. It follows
 * the module through pipes and through files that earlier lines wrote. */
#pragma once

#include "proto/model/config.h"

typedef struct {
    GArray *commands;  /* of written cg_config_t, in order; one for each pipe */
    guint unusable;    /* llc and opt commands that had to be left out */
    GHashTable *files; /* private */
} cg_script_t;

cg_script_t *cg_script_new(void);
void cg_script_free(cg_script_t *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_script_t, cg_script_free)

void cg_script_add_line(cg_script_t *script, const char *line);
