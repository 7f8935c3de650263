/* rewrite.h - the edits that keep a module valid while it is retargeted. */
#pragma once

#include "worker/lib/ir/edits.h"
#include "worker/lib/ir/index.h"

/* Turns the definition of a function, variable or alias into a declaration. An alias that
 * becomes a function names address space 0 if PIN is set. */
void cg_rewrite_as_declaration(cg_edits_t *edits, const cg_entity_t *entity, gboolean pin);

/* Moves the alloca in LINE to address space 5, and casts it back for its users. */
void cg_rewrite_alloca(cg_edits_t *edits, const cg_ir_t *ir, cg_span_t line);

/* Takes the flags of the module's own platform out of its list of module flags. */
void cg_rewrite_module_flags(cg_edits_t *edits, const cg_ir_t *ir);

/* Rounds up the SIZE of a stack map's, patchpoint's or statepoint's code to suit any target. */
void cg_rewrite_patch_bytes(cg_edits_t *edits, cg_span_t size);
