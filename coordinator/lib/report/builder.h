/* builder.h - the steps of cg_report_build(). Each fills in some members of the report. */
#pragma once

#include <math.h>

#include "coordinator/lib/report/phrase.h"

enum {
    CG_SIZE_CLASSES = 7 /* from 1 kB to 1 GB, each ten times the one before */
};

typedef struct {
    cg_report_t *report;
    const cg_catalog_t *catalog;
    /* Counted in one pass over the sweep's modules: */
    struct cg_config_jobs *configs; /* by configuration number */
    GHashTable *origins;            /* from cg_origins_new() */
    guint64 sizes[CG_SIZE_CLASSES], modules_with_results;
    guint64 grown_jobs, *grown_modules; /* the latter by the rank of a bug that they show */
} cg_builder_t;

/* The jobs of one configuration. */
struct cg_config_jobs {
    guint64 fates[CG_FATES];
    GHashTable *bugs; /* a set of cg_bug_t, gaps too; NULL until the configuration has a job */
};

static inline double cg_share(guint64 some, guint64 all)
{
    return all ? (double)some / (double)all : NAN;
}

/* TARGET is interned, and "" for a module that names none. The label is interned too. */
static inline const char *cg_target_label(const char *target)
{
    return *target ? target : g_intern_static_string("native");
}

static inline void cg_add_all(GHashTable *set, GHashTable *more)
{
    GHashTableIter each;
    gpointer member = NULL;
    for (g_hash_table_iter_init(&each, more); g_hash_table_iter_next(&each, &member, NULL);)
        g_hash_table_add(set, member);
}

gboolean cg_build_bugs(const cg_builder_t *builder, cg_store_t *store, GError **error);
void cg_build_upstream(const cg_builder_t *builder);
void cg_build_gaps(const cg_builder_t *builder);
void cg_build_history(const cg_builder_t *builder, guint32 baseline); /* sweep, trends, changes */

GHashTable *cg_origins_new(void);
void cg_count_jobs(cg_builder_t *builder, const cg_module_t *module);
void cg_count_module(cg_builder_t *builder, const cg_module_t *module);
/* BUGS are the cg_bug_t that MODULE shows. */
void cg_count_origin(cg_builder_t *builder, const cg_module_t *module, const GPtrArray *bugs);
void cg_count_sample(cg_builder_t *builder, const cg_module_t *module, const GPtrArray *bugs);

/* These need the counts of all modules, and free them. */
void cg_build_backends(cg_builder_t *builder); /* and the matrix */
void cg_build_corpus(const cg_builder_t *builder);
void cg_build_origins(cg_builder_t *builder);
void cg_build_discovery(const cg_builder_t *builder);
