/* census.h - counts what an import added to a pack, and what it left out and why. */
#pragma once

#include <stdio.h>

#include "proto/format/pack.h"
#include "proto/model/entry.h"

enum {
    CG_CENSUS_EXAMPLES = 3
};

struct cg_causes {
    guint64 total, counts[CG_REASONS];
    const char *examples[CG_REASONS][CG_CENSUS_EXAMPLES]; /* interned */
};

/* Start from {0}. */
typedef struct {
    guint64 found;                      /* modules, whether or not the pack had them */
    guint64 modules[CG_PACK_KNOWN + 1]; /* the same, by cg_pack_added_t */
    struct cg_causes flawed, left_out;
} cg_census_t;

/* FLAW is why a sweep will not compile ENTRY's module, or CG_REASON_NONE. */
void cg_census_add(cg_census_t *census, const cg_entry_t *entry, cg_pack_added_t added,
                   cg_reason_t flaw);

/* Counts by cause, each with a few examples. */
void cg_census_print(const cg_census_t *census, FILE *out);
void cg_census_print_left_out(const cg_census_t *census, FILE *out);

void cg_census_print_json(const cg_census_t *census, FILE *out);
