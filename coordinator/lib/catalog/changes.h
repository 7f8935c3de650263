/* changes.h - how the bugs differ between two sweeps or two builds of LLVM. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "proto/format/wire.h"

/* An experiment on a finding with the toolchain BUILD (interned). */
typedef struct {
    cg_chore_kind_t kind;
    guint32 finding;
    const char *build;
} cg_chore_t;

typedef enum {
    CG_CHANGE_NEW, /* regressed bugs too: their status tells */
    CG_CHANGE_FIXED,
    CG_CHANGE_CHANGED, /* fails on both sides, in different ways */
    CG_CHANGE_SAME,
    CG_CHANGE_UNKNOWN, /* its reproducer does not parse on one side, or was not run there */
    CG_CHANGE_KINDS
} cg_change_kind_t;

const char *cg_change_name(cg_change_kind_t kind);

typedef struct {
    cg_change_kind_t kind;
    const cg_bug_t *bug;
    const cg_bug_t *was; /* its look on the first side if that is another bug, or NULL */
    const char *cause;   /* static: "llvm", "corpus" (or the matrix), "unknown"; "" if no change */
    /* Interned: how its reproducer fails on each side where that is in another way, else NULL. */
    const char *other_titles[2];
} cg_change_t;

/* A sweep, which its newest toolchain stands for, or a toolchain alone. */
typedef struct {
    const json_t *record; /* the sweep's history record, or NULL */
    const char *build;    /* interned */
    const char *version;
} cg_side_t;

/* RECORD is one of a catalog's history. */
cg_side_t cg_side_of_record(const json_t *record);

/* The bugs that either side shows, as cg_change_t in the catalog's order. It runs nothing: closing
 * a sweep stores the replays against the sweep before, and cg_changes_chores() names any others.
 * Owned by the caller. */
GArray *cg_changes(const cg_catalog_t *catalog, const cg_side_t *from, const cg_side_t *to);

/* Whether the default list has CHANGE: cg_bug_is_listed() of either of its looks. */
gboolean cg_change_is_listed(const cg_change_t *change);

/* The replays, as cg_chore_t, that cg_changes() lacks; of listed bugs only, unless ALL. Storing
 * their results may call for more. Owned by the caller. */
GArray *cg_changes_chores(const cg_catalog_t *catalog, const cg_side_t *from, const cg_side_t *to,
                          gboolean all);
