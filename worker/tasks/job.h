/* job.h - one job, from a module's bytes to its cell: retargeting, compiling and unmasking. */
#pragma once

#include "worker/tasks/module.h"

/* Does the job of CONFIG, whose number is NUMBER. Adds its findings and time to ANSWER, and its
 * cell to ITEM unless the slot then has an error. */
void cg_job_run(cg_loaded_t *loaded, guint32 number, const cg_config_t *config, cg_item_t *item,
                cg_message_t *answer);

/* What a job of CONFIG gives to the compiler, or the module as it is if it gives nothing. Borrowed
 * until the next call. */
GBytes *cg_job_input(cg_loaded_t *loaded, const cg_config_t *config);
