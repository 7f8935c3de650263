/* config.h - one way to compile a module: its stages, its target and options, and the limits that
 * it runs under. A job is a module's content and a configuration. */
#pragma once

#include <glib.h>

#include "proto/base/record.h"

typedef enum {
    CG_TOOL_LLC,
    CG_TOOL_OPT,
    CG_TOOLS
} cg_tool_t;

typedef struct {
    const char *name;
    gboolean generates_code; /* else it writes IR, which another stage can read */
    const char *discard;     /* the flags that suppress its output */
} cg_tool_info_t;

extern const cg_tool_info_t cg_tools[CG_TOOLS];

/* One run of an LLVM tool, which reads the module or the previous stage's output.
 * Stages are immutable and interned: equal stages have the same address, and are never freed. A
 * list of stages is passed around as its last one. */
typedef struct cg_stage {
    cg_tool_t tool;
    const char *const *argv; /* the tool's name, then "-NAME[=VALUE]"; no input or output file */
    const struct cg_stage *previous;
    guint count; /* of the stages up to and including this one */
} cg_stage_t;

/* ARGV after PREVIOUS, which may be NULL. NULL if ARGV starts with no known tool. Thread-safe. */
const cg_stage_t *cg_stage(const cg_stage_t *previous, const char *const *argv);

/* TOOL alone, with no flags. */
const cg_stage_t *cg_stage_bare(cg_tool_t tool);

/* The value of the last flag -NAME: "" if it has none, and FALLBACK if there is no such flag. */
const char *cg_stage_flag(const cg_stage_t *stage, const char *name, const char *fallback);

/* Whether the flag -NAME is known to take the next word as its value. */
gboolean cg_flag_takes_value(const char *name);

/* Stage INDEX of the list, counting from 0. */
const cg_stage_t *cg_stages_at(const cg_stage_t *stages, guint index);

/* The list as a shell pipe, owned by the caller. INPUT follows the first stage and OUTPUT the last;
 * each is "" or starts with a space. */
char *cg_stages_to_shell(const cg_stage_t *stages, const char *input, const char *output);

/* Reads back a pipe that was written with no input or output. NULL if it is malformed. */
const cg_stage_t *cg_stages_from_shell(const char *pipe);

typedef enum {
    CG_ISEL_DEFAULT,
    CG_ISEL_DAG,
    CG_ISEL_FAST,
    CG_ISEL_GLOBAL,
    CG_ISEL_GLOBAL_FALLBACK,
    CG_ISELS
} cg_isel_t;

typedef enum {
    /* Chosen by the sweep's options. The command is made from the configuration's fields. */
    CG_ORIGIN_MATRIX,
    /* Spelt out in full, by a RUN line or a reduction. The fields only describe its last stage. */
    CG_ORIGIN_WRITTEN,
} cg_origin_t;

/* A plain value: its strings are interned (g_intern_string), never NULL, and "" when unset.
 * Start from cg_config_blank(). */
typedef struct {
    cg_origin_t origin;
    /* Never NULL. In the matrix these have only the flags that no field below stands for, so get
     * the whole command from cg_config_stages(). */
    const cg_stage_t *stages;
    const char *build; /* the toolchain's id */
    const char *llvm;  /* its version, such as "19.1.7" */
    const char *triple, *cpu, *features;
    const char *opt;    /* "0" to "3", "s" or "z"; usually "" for a pipeline */
    const char *passes; /* opt's pipeline; in a written command, only of the last stage */
    cg_isel_t isel;
    gboolean verify;
    gboolean assembly;        /* the backend writes no object files */
    gboolean raw;             /* not retargeted */
    gboolean expects_failure; /* its test asks for that, by "not" or XFAIL */
    gboolean is_surplus;      /* stands for a RUN line's target beyond the limit, and is skipped */
    guint unmask;             /* how often to compile again without the function that crashed */
} cg_config_t;

/* The limits of one job. */
typedef struct {
    guint32 cpu_ms;
    guint32 memory_mb;
} cg_limits_t;

/* Plain llc in the matrix, with no target. */
cg_config_t cg_config_blank(void);

/* Makes a configuration of the matrix run opt with PASSES instead of llc. */
void cg_config_set_passes(cg_config_t *config, const char *passes);

/* Makes a configuration of the matrix that runs llc compile the output of opt with PASSES. */
void cg_config_optimize_first(cg_config_t *config, const char *passes);

/* Gives FLAG, which is "-NAME[=VALUE]", to the llc of a configuration of the matrix. A relocation
 * model, code model, CPU or feature is free. Any other set of flags takes a runner of its own. */
void cg_config_add_llc_flag(cg_config_t *config, const char *flag);

/* A written command does not follow the fields, so this makes its flags that start with NAME give
 * way to FLAG. Leaves a configuration of the matrix alone. */
void cg_config_replace_flags(cg_config_t *config, const char *name, const char *flag);

/* The flags that cg_config_add_llc_flag() has added. Borrowed. */
const char *const *cg_config_llc_flags(const cg_config_t *config);

/* The values of -relocation-model and -code-model, in the order of LLVM's enums. */
extern const char *const cg_relocation_models[], *const cg_code_models[];

/* Stage INDEX, counting from 0, as a configuration of its own. */
cg_config_t cg_config_stage(const cg_config_t *config, guint index);

static inline gboolean cg_config_is_written(const cg_config_t *config)
{
    return config->origin == CG_ORIGIN_WRITTEN;
}

static inline gboolean cg_config_generates_code(const cg_config_t *config)
{
    return cg_tools[config->stages->tool].generates_code;
}

/* Whether the last stage is opt with -passes, not with legacy flags such as -instcombine. */
static inline gboolean cg_config_has_pipeline(const cg_config_t *config)
{
    return *config->passes && !cg_config_generates_code(config);
}

/* Whether llc compiles what opt makes with the configuration's passes. */
static inline gboolean cg_config_optimizes_first(const cg_config_t *config)
{
    return *config->passes && cg_config_generates_code(config);
}

/* Whether a runner can stand in for the stock tools. It may still decline a flag of llc. */
gboolean cg_config_suits_runner(const cg_config_t *config);

const char *cg_isel_name(cg_isel_t isel);
gboolean cg_isel_parse(const char *name, cg_isel_t *isel);

/* The process-wide LLVM options that CONFIG needs. Free the list, not its strings. */
const char **cg_config_options(const cg_config_t *config);

/* Under the new pass manager, -verify-machineinstrs checks only the last pass's code without it. */
#define CG_VERIFY_EACH "-verify-each"

/* Whether STAGE is an llc that may use the new pass manager on the LLVM of that VERSION. */
gboolean cg_may_use_new_pass_manager(const cg_stage_t *stage, const char *version);

/* The whole command, as stock tools take it. */
const cg_stage_t *cg_config_stages(const cg_config_t *config);

/* The last stage as a shell command on FILE, with its output discarded. TOOLS is the folder that
 * holds llc and opt, or NULL for their bare names. */
char *cg_config_command(const cg_config_t *config, const char *tools, const char *file);

/* "TRIPLE[:CPU[:FEATURES]]", interned. */
const char *cg_config_target(const cg_config_t *config);

extern const cg_record_t cg_config_record;

/* Equal for equal configurations only. Owned by the caller. */
char *cg_config_key(const cg_config_t *config);

typedef enum {
    CG_CONTAINMENT_STRICT,      /* what the kernel cannot contain is not run */
    CG_CONTAINMENT_BEST_EFFORT, /* it is run, with what protection the kernel has */
    CG_CONTAINMENT_OFF,
} cg_containment_mode_t;

/* How far the user lets a compile out of its sandbox. */
typedef struct {
    cg_containment_mode_t mode;
    GPtrArray *readable, *writable; /* absolute paths, beyond a tool's own files; interned */
} cg_containment_t;

extern const char *const cg_containment_modes[];
extern const cg_record_t cg_containment_record;
