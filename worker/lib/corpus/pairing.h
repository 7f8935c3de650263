/* pairing.h - brings each reproducer's script and source together. In an archive either may come
 * first, so both wait here for its end. */
#pragma once

#include "worker/lib/corpus/reproducer.h"

typedef struct cg_pairing cg_pairing_t;

cg_pairing_t *cg_pairing_new(void);
void cg_pairing_free(cg_pairing_t *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_pairing_t, cg_pairing_free)

/* Keeps the file NAME if it is a script, or if it is a member of an archive and may be a script's
 * source. Returns whether it did. */
gboolean cg_pairing_keep(cg_pairing_t *pairing, const char *name, GBytes *text, gboolean is_member);

/* Gets a script with its source, or either alone. NAME is the source's if there is one. */
typedef void (*cg_pair_taker_t)(const char *name, const cg_reproducer_t *script, GBytes *source,
                                gpointer data);

/* Hands over all that was kept. A source that was not kept is looked for on disk. */
void cg_pairing_finish(cg_pairing_t *pairing, cg_pair_taker_t take, gpointer data);
