/* passes.h - an opt pipeline as a list of its passes, each inside its adaptors. Pure. */
#pragma once

#include <glib.h>

/* A pass, or an adaptor such as "function". */
typedef struct cg_pass {
    const char *name;              /* with its parameters; interned */
    const struct cg_pass *adaptor; /* the one around it, or NULL */
} cg_pass_t;

typedef struct {
    GPtrArray *nodes;  /* owns passes and adaptors */
    GPtrArray *leaves; /* the passes */
} cg_passes_t;

/* Takes any text, such as "globalopt,function<eager-inv>(sroa,loop(licm))". */
cg_passes_t *cg_passes_parse(const char *pipeline);
void cg_passes_free(cg_passes_t *passes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_passes_t, cg_passes_free)

/* The pipeline of the passes from FIRST to before END. KEPT, unless NULL, chooses among them, and
 * starts at FIRST. Owned by the caller. */
char *cg_passes_print(const cg_passes_t *passes, guint first, guint end, const gboolean *kept);
