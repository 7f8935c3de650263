/* module.h - a module while a slot works on it with one toolchain. Errors go to the slot. */
#pragma once

#include "worker/lib/ir/retarget.h"
#include "worker/lib/lit/lit.h"
#include "worker/slot/slot.h"

typedef struct {
    cg_slot_t *slot;
    const cg_toolchain_t *toolchain;
    cg_support_t *support;
    const cg_entry_t *entry; /* borrowed; NULL for a batch of grown functions */
    GBytes *bytes;
    /* These are set by cg_module_inspect(). */
    cg_ir_t *ir;           /* NULL for MIR, or if LLVM could not print it */
    cg_reason_t rejection; /* why it is invalid for every target, if it is */
    char *complaint;
    GArray *commands; /* of cg_config_t, from its RUN: lines; NULL until then */
    guint unusable_commands;
    GArray *subtargets; /* of cg_target_t: those that the commands name */
    cg_lit_expectation_t expectation;
    /* These carry over from job to job. */
    GHashTable *own_failures; /* the signature, or NULL, of each command that has been run */
    const char *fitted_for;   /* the target and size level that FIT is for */
    cg_fit_t fit;
    guint64 passed_us, passed_count;
} cg_loaded_t;

/* Reads ENTRY, a task's item at PLACE. If that cannot be done it returns NULL, and ANSWER says why,
 * or else the slot's error that this node is unfit for the sweep. */
GBytes *cg_module_read(cg_slot_t *slot, const cg_entry_t *entry, guint32 place,
                       cg_message_t *answer);

/* Keeps a reference to BYTES. */
cg_loaded_t *cg_module_new(cg_slot_t *slot, const char *build, const cg_entry_t *entry,
                           GBytes *bytes);
/* The same for a valid module that LLVM has just printed, which is then inspected already. */
cg_loaded_t *cg_module_new_printed(cg_slot_t *slot, const char *build, GBytes *printed);
void cg_module_free(cg_loaded_t *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_loaded_t, cg_module_free)

/* What lit would expect of its test on its toolchain. Needs no inspection. */
cg_lit_expectation_t cg_module_expectation(const cg_loaded_t *loaded);

/* Parses, verifies and indexes it, unless that has been done. FALSE if the slot has an error. */
gboolean cg_module_inspect(cg_loaded_t *loaded);

/* Retargets an indexed module for CONFIG, leaving out the functions named in WITHOUT, or NULL. If
 * the slot has an error, the result says to skip it. */
cg_fit_t cg_module_fit(const cg_loaded_t *loaded, const cg_config_t *config,
                       const char *const *without);

/* The triple that an inspected module was written for, interned; or "". */
const char *cg_module_own_triple(const cg_loaded_t *loaded);

/* Whether that triple is of the same backend as TRIPLE. */
gboolean cg_module_is_for(const cg_loaded_t *loaded, const char *triple);

/* Whether CONFIG, not being raw, has the triple, CPU and features of one of its RUN: lines. */
gboolean cg_module_names_subtarget(const cg_loaded_t *loaded, const cg_config_t *config);

/* The line of a rejection's TEXT that gives the cause. Owned by the caller. */
char *cg_complaint_in(const char *text);

/* --- The triples, CPUs and features that a test's RUN: lines name --- */

/* An array of cg_target_t: the distinct ones in COMMANDS, which are MODULE's, in order. Commands
 * that are expected to fail are left out. */
GArray *cg_subtargets(const GArray *commands, GBytes *module, const char *host_triple);

gboolean cg_subtarget_is(const cg_target_t *subtarget, const cg_config_t *config);
