/* cover.h - finds the few functions of a swept corpus that reach what all of it does. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* One function with what it uses, a module's variables, or a whole module. */
typedef struct {
    char *name;
    GBytes *text;
    GArray *commands; /* of cg_config_t, from its module's RUN: lines */
    GArray *configs;  /* of guint32: those under which the sweep compiled its module */
    const char *own_triple;
    guint cost;
    GArray *blocks; /* of guint32: the numbers of those that it reaches, and few pieces before it */
    guint gain;     /* of those, the ones that no chosen piece has */
} cg_piece_t;

typedef struct {
    GPtrArray *pieces;           /* of cg_piece_t: those that are kept */
    guint64 tried;               /* distinct pieces */
    guint64 modules, whole_only; /* that were found; of those, the ones that are not IR */
    guint64 reached, kept;       /* blocks: by all pieces, and at least by those that are kept */
} cg_cover_t;

void cg_cover_clear(cg_cover_t *cover);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_cover_t, cg_cover_clear)

typedef struct {
    cg_store_t *store;
    const cg_catalog_t *catalog;
    const cg_toolchain_t *toolchain; /* one of its sweep's, with a library */
    const char *const *roots;        /* where that sweep's modules are */
    guint threads;
} cg_cover_request_t;

/* COVER starts from {0}. */
gboolean cg_cover_find(const cg_cover_request_t *request, cg_cover_t *cover, GError **error);
