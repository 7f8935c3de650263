/* front_end.h - source files, and the front ends that make IR of them. */
#pragma once

#include "proto/model/outcome.h"

/* What clang's -x calls the language of the file NAME, or NULL if cgsweep compiles no such file. */
const char *cg_source_language(const char *name);

gboolean cg_is_compilation_database(const char *name);

/* How to get IR from the file NAME, or NULL if it is no source. */
const char *cg_source_recipe(const char *name);

/* A module that starts with this came from a crash reproducer. Every sweep runs its command. */
#define CG_REPRODUCER_MARK "; From a crash reproducer"

/* A source with the clang command that compiles it. */
typedef struct {
    const char *name;     /* for messages */
    GBytes *source;       /* it may include only the system's headers */
    const char *language; /* as clang's -x names it; NULL leaves it to COMMAND */
    char **command;       /* of clang's driver or of -cc1, from the program's name on */
    const char *triple;   /* if COMMAND names none; or NULL */
    guint clang_major;    /* of the clang that ran COMMAND, or 0 */
    gboolean is_reproducer;
    const char *run_lines; /* for the IR that COMMAND writes, if it writes IR; or NULL */
} cg_unit_t;

/* Either a module, or why there is none. */
typedef struct {
    GBytes *module;
    cg_reason_t reason;
    char *detail;
} cg_compiled_t;

/* Says why there is no module. */
void cg_compiled_refuse(cg_compiled_t *compiled, cg_reason_t reason, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void cg_compiled_clear(cg_compiled_t *compiled);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_compiled_t, cg_compiled_clear)

typedef struct {
    /* Gives IR whose RUN: lines do what the unit's command does. Fails only on a fault of the
     * environment. NULL where no source is to be compiled. */
    gboolean (*compile)(const cg_unit_t *unit, gpointer data, cg_compiled_t *compiled,
                        GError **error);
    gpointer data;
} cg_front_end_t;
