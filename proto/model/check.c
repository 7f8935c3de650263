#include "proto/model/check.h"

static const char *const result_names[] = {"broken", "unrepeated", "near-limit", "undecided", NULL};

CG_DEFINE_RECORD(cg_check, "the check of a job", CG_ENUM(cg_check_t, result, result_names, FALSE),
                 CG_ENUM(cg_check_t, outcome, cg_outcome_names, FALSE),
                 CG_OPTIONAL(cg_check_t, title), CG_OPTIONAL(cg_check_t, runs),
                 CG_OPTIONAL(cg_check_t, failures), CG_OPTIONAL(cg_check_t, has_run_baseline),
                 CG_OPTIONAL(cg_check_t, has_tried_reducing), CG_OPTIONAL(cg_check_t, module),
                 CG_NESTED(cg_check_t, config, &cg_config_record, TRUE),
                 CG_OPTIONAL(cg_check_t, is_stripped));

CG_DEFINE_RECORD(cg_check_task, "a task",
                 CG_NESTED(cg_check_task_t, before, &cg_config_record, FALSE),
                 CG_NESTED(cg_check_task_t, after, &cg_config_record, FALSE),
                 CG_ENUM(cg_check_task_t, outcome, cg_outcome_names, FALSE),
                 CG_FIELDS(cg_check_task_t, is_narrowed, seconds));
