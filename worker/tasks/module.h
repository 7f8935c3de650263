/* module.h - a module while a slot works on it with one toolchain. */
#pragma once

#include "worker/lib/ir/retarget.h"
#include "worker/lib/lit/lit.h"
#include "worker/slot/slot.h"

typedef struct {
    cg_slot_t *slot;
    const cg_toolchain_t *toolchain;
    GBytes *bytes;
    /* The rest is set by cg_module_inspect(). */
    cg_ir_t *ir;           /* NULL for MIR, or if LLVM could not print it */
    cg_reason_t rejection; /* why it is invalid for every target, if it is */
    char *complaint;
    GArray *commands; /* of cg_config_t, from its RUN: lines; NULL until then */
    guint unusable_commands;
    GArray *subtargets; /* of cg_target_t: those that the commands name */
    cg_lit_expectation_t expectation;
    GHashTable *own_failures; /* of cg_module_expects() */
} cg_module_t;

/* Reads ENTRY, a task's item at PLACE. If that cannot be done, *BYTES stays NULL and ANSWER says
 * why. Fails if this node is unfit for the sweep. */
gboolean cg_module_read(cg_slot_t *slot, const cg_entry_t *entry, guint32 place,
                        cg_message_t *answer, GBytes **bytes, GError **error);

/* Keeps a reference to BYTES. */
cg_module_t *cg_module_new(cg_slot_t *slot, const char *build, GBytes *bytes);
/* The same for a valid module that LLVM has just printed, which is then inspected already. */
cg_module_t *cg_module_new_printed(cg_slot_t *slot, const char *build, GBytes *printed);
void cg_module_free(cg_module_t *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_module_t, cg_module_free)

/* What lit would expect of its test on its toolchain. Needs no inspection. */
cg_lit_expectation_t cg_module_expectation(const cg_module_t *loaded);

/* Parses, verifies and indexes it, unless that has been done. */
gboolean cg_module_inspect(cg_module_t *loaded, GError **error);

/* Retargets an indexed module for CONFIG, leaving out the functions named in WITHOUT, or NULL. */
gboolean cg_module_fit(const cg_module_t *loaded, const cg_config_t *config,
                       const char *const *without, cg_fit_t *fit, GError **error);

/* cg_ir_foreign_construct() of an indexed module, for CONFIG's target. */
char *cg_module_foreign_construct(const cg_module_t *loaded, const char *function,
                                  const cg_config_t *config);

/* The triple that an inspected module was written for, interned; or "". */
const char *cg_module_own_triple(const cg_module_t *loaded);

/* The same, or else the triple for which its toolchain compiles by default. */
const char *cg_module_triple_or_host(const cg_module_t *loaded);

/* Whether that triple is of the same backend as TRIPLE. */
gboolean cg_module_is_for(const cg_module_t *loaded, const char *triple);

/* Whether CONFIG, not being raw, has the triple, CPU and features of one of its RUN: lines. */
gboolean cg_module_names_subtarget(const cg_module_t *loaded, const cg_config_t *config);

/* One of the configurations that stand for a whole backend, by its INDEX in the plan's models. */
const cg_config_t *cg_model(const cg_rank_state_t *rank, size_t index);

/* The line of a rejection's TEXT that gives the cause. Owned by the caller. */
char *cg_complaint_in(const char *text);
