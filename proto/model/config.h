/* config.h - one way to compile a module. A job is a module's content and a configuration. */
#pragma once

#include "proto/base/json.h"

typedef enum {
    CG_ISEL_DEFAULT,
    CG_ISEL_DAG,
    CG_ISEL_FAST,
    CG_ISEL_GLOBAL,
    CG_ISEL_GLOBAL_FALLBACK,
    CG_ISELS
} cg_isel_t;

/* A plain value: its strings are interned (g_intern_string), never NULL, and "" when unset.
 * Start from cg_config_blank(). */
typedef struct {
    const char *build; /* the toolchain's id */
    const char *llvm;  /* its version, such as "19.1.7" */
    const char *triple, *cpu, *features;
    const char *opt;    /* "0" to "3", "s" or "z"; "" for a pipeline */
    const char *passes; /* an opt pipeline, run instead of code generation */
    /* A module's own command: llc and opt stages as cg_text_shell_command() writes them, joined
     * by " | ", with no input or output file. The fields above then only describe it. */
    const char *written;
    cg_isel_t isel;
    gboolean verify;
    gboolean assembly;        /* the backend writes no object files */
    gboolean raw;             /* not retargeted */
    gboolean expects_failure; /* written behind "not" */
    guint unmask;             /* further compiles allowed, each without the crashing function */
} cg_config_t;

/* The limits of one job. */
typedef struct {
    guint32 cpu_ms;
    guint32 memory_mb;
} cg_limits_t;

cg_config_t cg_config_blank(void);

const char *cg_isel_name(cg_isel_t isel);
gboolean cg_isel_parse(const char *name, cg_isel_t *isel);

/* The process-wide LLVM options that CONFIG needs, as a NULL-terminated list of static strings. */
enum {
    CG_CONFIG_OPTIONS_MAX = 4
};
void cg_config_options(const cg_config_t *config, const char *options[CG_CONFIG_OPTIONS_MAX]);

/* The stock commands for CONFIG, each a string vector that starts with "llc" or "opt" and names
 * no file. Only a written pipe has more than one. Empty if WRITTEN is malformed. */
GPtrArray *cg_config_stages(const cg_config_t *config);

/* The last stage as a shell command on FILE, with its output discarded. TOOLS is the folder that
 * holds llc and opt, or NULL for their bare names. */
char *cg_config_command(const cg_config_t *config, const char *tools, const char *file);

/* "TRIPLE[:CPU[:FEATURES]]", interned. */
const char *cg_config_target(const cg_config_t *config);

json_t *cg_config_to_json(const cg_config_t *config);
cg_config_t cg_config_from_json(const json_t *object);

/* Equal for equal configurations only. Owned by the caller. */
char *cg_config_key(const cg_config_t *config);
