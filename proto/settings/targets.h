/* targets.h - the table of backends, their variants, and the passes of the deep preset. */
#pragma once

#include "proto/model/config.h"

typedef enum {
    CG_ROLE_DEFAULT, /* the one target that stands for its backend */
    CG_ROLE_VARIANT, /* another CPU or system, for --preset deep */
    CG_ROLE_RICH,    /* has as many features as it can; tells a missing feature from a bug */
} cg_role_t;

/* Strings are interned, and "" when unset. */
typedef struct {
    const char *backend; /* as cg_backend_of() names it */
    const char *triple, *cpu, *features;
    cg_role_t role;
    guint since, until; /* the LLVM majors that it suits, inclusive */
} cg_target_t;

/* CONFIG with the triple, CPU and features of TARGET. */
static inline cg_config_t cg_config_for(cg_config_t config, const cg_target_t *target)
{
    config.triple = target->triple;
    config.cpu = target->cpu;
    config.features = target->features;
    return config;
}

static inline gboolean cg_target_suits(const cg_target_t *row, guint major)
{
    return major >= row->since && major <= row->until;
}

typedef struct {
    GArray *targets;       /* of cg_target_t, in the table's order */
    GPtrArray *abis;       /* interned environments of triples, which --preset deep tries */
    GPtrArray *never;      /* interned patterns of the targets that it does not make up */
    GPtrArray *passes;     /* interned opt pipelines; a given LLVM may not know them all */
    GPtrArray *optimizers; /* likewise, but their output is compiled */
    GPtrArray *omitted;    /* interned patterns of the passes that are not run alone */
} cg_target_table_t;

/* The installed table, extended by the users' FILES. Fails with CG_ERROR_INPUT. */
cg_target_table_t *cg_target_table_load(const char *const *files, GError **error);
void cg_target_table_free(cg_target_table_t *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_target_table_t, cg_target_table_free)

/* Whether NAME matches one of PATTERNS, which are those of a table. */
gboolean cg_target_table_matches(const GPtrArray *patterns, const char *name);

/* Reads "TRIPLE[:CPU[:FEATURES]]". */
cg_target_t cg_target_parse(const char *text);
