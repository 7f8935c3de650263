/* flags.h - the words of a clang command, of its driver or of -cc1, and the opt and llc commands
 * that do what clang does after its front end. Pure and thread-safe. */
#pragma once

#include <glib.h>

/* What a command makes. */
typedef enum {
    CG_MAKES_OBJECT,
    CG_MAKES_ASSEMBLY,
    CG_MAKES_IR,
    CG_MAKES_NO_CODE,
} cg_product_t;

typedef struct {
    /* The flags that say how to compile. The program, its action, its inputs and its outputs are
     * left out, and so is all that loads a plugin. */
    GPtrArray *words;
    gboolean is_cc1;
    cg_product_t product;
    GString *dropped; /* the flags that clang refused, each after a space */
} cg_clang_flags_t;

/* COMMAND starts with a compiler, which may be GCC or stand behind a launcher such as ccache. */
cg_clang_flags_t *cg_clang_flags_new(char *const *command);
void cg_clang_flags_free(cg_clang_flags_t *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_clang_flags_t, cg_clang_flags_free)

/* The value of the last flag NAME: the next word, or the rest of its own if NAME ends in "=" or is
 * "-O". NULL if there is no such flag. */
const char *cg_clang_flag(const cg_clang_flags_t *flags, const char *name);

/* Whether a flag is among NAMES, as cg_span_in() reads them. */
gboolean cg_clang_has_flag(const cg_clang_flags_t *flags, const char *names);
void cg_clang_remove_flags(cg_clang_flags_t *flags, const char *names);

/* Drops each flag that clang's OUTPUT objects to: one of GCC or of another version, or one that
 * names a file that is not here. Returns whether there was any. */
gboolean cg_clang_drop_refused(cg_clang_flags_t *flags, const char *output);

/* Each takes the flags of -cc1, and gives a command without input or output, owned by the caller.
 * PIPELINE is NULL for the standard one of the flags' level. */
char *cg_opt_command_for(const cg_clang_flags_t *flags, const char *pipeline);
char *cg_llc_command_for(const cg_clang_flags_t *flags);
