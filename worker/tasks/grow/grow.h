/* grow.h - the task of making and compiling new modules for one backend, for a second or so. */
#pragma once

#include "worker/tasks/tasks.h"

cg_task_function_t cg_task_grow;
