/* tasks.h - what the coordinator can ask of a slot. Each task has a row in the table in
 * worker/rank/worker.c. */
#pragma once

#include "worker/tasks/module.h"

/* Fills in ANSWER as far as it gets, and may post earlier answers on the way. If it cannot finish,
 * it leaves an error in the slot. */
typedef void cg_task_function_t(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer);

cg_task_function_t cg_task_scan, cg_task_compile, cg_task_experiment, cg_task_check;

/* What a job of CONFIG gives to the compiler, or the module as it is if it gives nothing. Borrowed
 * until the next call. */
GBytes *cg_job_input(cg_loaded_t *loaded, const cg_config_t *config);
