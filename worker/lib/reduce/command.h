/* command.h - a reduction's command: a configuration of one written stage. */
#pragma once

#include "proto/base/pattern.h"
#include "proto/model/config.h"

/* The command of WORDS, for the toolchain of BASE. */
cg_config_t cg_command_of(const char *const *words, const cg_config_t *base);

/* The flags of COMMAND's last stage, quoted for a shell. Owned by the caller. */
char *cg_command_flags(const cg_config_t *command);

/* COMMAND without the flags that match UNWANTED. */
cg_config_t cg_command_without(const cg_config_t *command, cg_pattern_t *unwanted);

/* COMMAND with only the flags that choose its target, which llvm-reduce needs to read MIR. */
cg_config_t cg_command_of_target(const cg_config_t *command);

/* COMMAND with PIPELINE in place of the passes that it names. */
cg_config_t cg_command_with_pipeline(const cg_config_t *command, const char *pipeline);
