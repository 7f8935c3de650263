/* census.h - what went into a pack, and what did not and why. */
#pragma once

#include <stdio.h>

#include "proto/base/json.h"
#include "proto/format/pack_writer.h"
#include "proto/model/entry.h"

typedef struct cg_census cg_census_t;

cg_census_t *cg_census_new(void);
void cg_census_free(cg_census_t *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_census_t, cg_census_free)

/* FLAW is why a sweep will not compile ENTRY's module, or CG_REASON_NONE. */
void cg_census_add(cg_census_t *census, const cg_entry_t *entry, cg_pack_added_t added,
                   cg_reason_t flaw);

/* Of all modules found, whether or not the pack had them. */
guint64 cg_census_modules(const cg_census_t *census);

/* Counts by cause, each with a few examples. */
void cg_census_print(const cg_census_t *census, FILE *out);
void cg_census_print_left_out(const cg_census_t *census, FILE *out);

json_t *cg_census_to_json(const cg_census_t *census);
