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

/* COMMAND with FLAG, unless it has that. */
cg_config_t cg_command_with_flag(const cg_config_t *command, const char *flag);

/* COMMAND with CPU and FEATURES, each of which may be "", in place of its own. */
cg_config_t cg_command_for_subtarget(const cg_config_t *command, const char *cpu,
                                     const char *features);

/* COMMAND with PIPELINE in place of the passes that it names. */
cg_config_t cg_command_with_pipeline(const cg_config_t *command, const char *pipeline);

/* --- An opt pipeline as a list of its passes, each inside its adaptors --- */

/* A pass, or an adaptor such as "function". */
typedef struct cg_pass {
    const char *name;              /* with its parameters; interned */
    const struct cg_pass *adaptor; /* the one around it, or NULL */
} cg_pass_t;

typedef struct {
    GPtrArray *nodes;  /* owns passes and adaptors */
    GPtrArray *leaves; /* the passes */
} cg_passes_t;

/* Takes any text, such as "globalopt,function<eager-inv>(sroa,loop(licm))". */
cg_passes_t *cg_passes_parse(const char *pipeline);
void cg_passes_free(cg_passes_t *passes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_passes_t, cg_passes_free)

/* The first pass of PIPELINE that can change code, without its parameters. Never freed. */
const char *cg_first_pass(const char *pipeline);

/* The pipeline of the passes from FIRST to before END. KEPT, unless NULL, chooses among them, and
 * starts at FIRST. Owned by the caller. */
char *cg_passes_print(const cg_passes_t *passes, guint first, guint end, const gboolean *kept);
