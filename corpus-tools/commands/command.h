/* command.h - a command of cgcorpus. Each is defined in the file of its name. */
#pragma once

#include "proto/base/error.h"
#include "proto/settings/settings.h"

typedef struct {
    const char *name;
    cg_command_line_t line;
    /* Returns the exit status, which is ignored if ERROR is set. */
    int (*run)(const cg_settings_t *settings, GError **error);
} cg_command_t;
