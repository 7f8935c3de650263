/* tally.h - what went into a pack, and what did not and why. */
#pragma once

#include <stdio.h>

#include "proto/entry.h"
#include "proto/json.h"
#include "proto/pack_writer.h"

typedef struct cg_tally cg_tally_t;

cg_tally_t *cg_tally_new(void);
void cg_tally_free(cg_tally_t *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_tally_t, cg_tally_free)

/* FLAW is why a sweep will not compile ENTRY's module, or CG_REASON_NONE. */
void cg_tally_add(cg_tally_t *tally, const cg_entry_t *entry, cg_pack_added_t added,
                  cg_reason_t flaw);

/* Of all modules found, whether or not the pack had them. */
guint64 cg_tally_modules(const cg_tally_t *tally);

/* Counts by cause, each with a few examples. */
void cg_tally_print(const cg_tally_t *tally, FILE *out);
void cg_tally_print_left_out(const cg_tally_t *tally, FILE *out);

json_t *cg_tally_to_json(const cg_tally_t *tally);
