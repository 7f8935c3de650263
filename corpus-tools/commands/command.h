/* command.h - a command of cgcorpus. Most are defined in the file of their name. */
#pragma once

#include "proto/base/error.h"
#include "proto/settings/settings.h"

typedef struct {
    const char *name;
    cg_command_line_t line;
    /* Returns the exit status, which is ignored if ERROR is set. */
    int (*run)(const cg_settings_t *settings, GError **error);
} cg_command_t;

extern const cg_command_t cg_bugs_command, cg_show_command, cg_replay_command, cg_results_command,
    cg_mark_command, cg_diff_command, cg_triage_command, cg_link_command, cg_reduce_command,
    cg_bisect_command, cg_distil_command, cg_grown_command, cg_coverage_command, cg_report_command,
    cg_import_command, cg_pack_command, cg_status_command, cg_export_command, cg_restore_command,
    cg_prune_command, cg_doctor_command;
