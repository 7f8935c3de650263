/* stage.h - one run of an LLVM tool, which reads the module or the previous stage's output. */
#pragma once

#include <glib.h>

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

/* Immutable and interned: equal stages have the same address, and are never freed. A list of
 * stages is passed around as its last one. */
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
