/* job.h - a module's jobs, from its bytes to cells: retargeting, compiling and unmasking. */
#pragma once

#include "worker/tasks/module.h"

/* What carries over between the jobs of one module and toolchain. */
typedef struct cg_module_jobs cg_module_jobs_t;

/* Borrows ENTRY, and keeps a reference to BYTES. */
cg_module_jobs_t *cg_module_jobs_new(cg_slot_t *slot, const cg_entry_t *entry, const char *build,
                                     GBytes *bytes);
void cg_module_jobs_free(cg_module_jobs_t *jobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_module_jobs_t, cg_module_jobs_free)

/* Does the job of CONFIG, whose number is NUMBER. Adds its cell to ITEM, and its findings and time
 * to ANSWER. */
gboolean cg_module_jobs_run(cg_module_jobs_t *jobs, guint32 number, const cg_config_t *config,
                            cg_item_t *item, cg_message_t *answer, GError **error);

/* Sets *MODULE to what a job of CONFIG gives to the compiler, or to the module as it is if it gives
 * nothing. Borrowed until the next call. */
gboolean cg_module_jobs_input(cg_module_jobs_t *jobs, const cg_config_t *config, GBytes **module,
                              GError **error);
