/* passes.h - an opt pipeline as a list of its passes, each inside its adaptors. Pure. */
#pragma once

#include <glib.h>

typedef struct cg_passes cg_passes_t;

/* Takes any text, such as "globalopt,function<eager-inv>(sroa,loop(licm))". */
cg_passes_t *cg_passes_parse(const char *pipeline);
void cg_passes_free(cg_passes_t *passes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_passes_t, cg_passes_free)

guint cg_passes_count(const cg_passes_t *passes);

/* The pipeline of the passes from FIRST to before END. KEPT, unless NULL, chooses among them, and
 * starts at FIRST. Owned by the caller. */
char *cg_passes_print(const cg_passes_t *passes, guint first, guint end, const gboolean *kept);

/* Pass INDEX with its parameters and without its adaptors. Borrowed. */
const char *cg_passes_name(const cg_passes_t *passes, guint index);
