/* sweep.h - one sweep's modules and jobs, read from the store. */
#pragma once

#include "coordinator/lib/store/store.h"
#include "proto/model/row.h"

typedef struct cg_listing cg_listing_t;

/* Read-only. Its jobs are its distinct modules times CONFIGS, plus each module's own. */
typedef struct {
    guint32 number;
    cg_sweep_description_t *description;
    GPtrArray *runs;     /* of cg_run_progress_t: see cg_store_sweep_runs() */
    gboolean complete;   /* every part has a complete run */
    GArray *configs;     /* of guint32, ascending: the matrix that all modules share */
    guint64 modules;     /* distinct ones */
    guint64 duplicates;  /* further names of those */
    guint64 jobs;        /* run or not */
    GPtrArray *left_out; /* of cg_entry_t, by name: files that are no modules */
    cg_listing_t *listing;
} cg_sweep_t;

/* NUMBER 0 is the latest. Fails with CG_ERROR_INPUT, and a message for users, if there is none. */
cg_sweep_t *cg_sweep_load(cg_store_t *store, guint32 number, GError **error);
void cg_sweep_free(cg_sweep_t *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_sweep_t, cg_sweep_free)

/* Borrowed for the length of a visit, but for the strings of NAME and DUPLICATES, which live as
 * long as the sweep. */
typedef struct {
    cg_hash_t hash;
    const char *name;              /* the smallest of its names; any bytes */
    const char *const *duplicates; /* the others, NULL-terminated */
    guint64 size;
    guint jobs;          /* those without a cell in ROW have not run yet */
    const cg_row_t *row; /* only the cells of this sweep's jobs */
    GBytes *stored;      /* its whole row, for cg_row_decode() */
} cg_swept_module_t;

/* Calls VISIT for each distinct module, in the order of their names, until it fails. */
typedef gboolean (*cg_module_visitor_t)(const cg_swept_module_t *module, gpointer data,
                                        GError **error);
gboolean cg_sweep_each_module(const cg_sweep_t *sweep, cg_store_t *store, cg_module_visitor_t visit,
                              gpointer data, GError **error);

/* The name of the module with HASH, borrowed, or NULL if it is not in SWEEP. Otherwise removes
 * from ROW the cells that are no jobs of SWEEP. */
const char *cg_sweep_narrow(const cg_sweep_t *sweep, const cg_hash_t *hash, cg_row_t *row);
