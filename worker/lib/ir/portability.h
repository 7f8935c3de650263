/* portability.h - which constructs of IR need which targets. */
#pragma once

#include "proto/model/backend.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/retarget.h"

typedef enum {
    CG_NEEDS_OWNER,      /* the backend that owns the name */
    CG_NEEDS_OWN_TARGET, /* the backend that the module was written for */
    CG_NEEDS_SUPPORT,    /* any target that compiles the probe */
    CG_NEEDS_CAST,       /* support, and both address spaces to remain */
    CG_NEEDS_SCALABLE,   /* support, with the vector unit switched on */
    CG_NEEDS_WINDOWS,
    CG_NEEDS_PLAIN_STACK,   /* a stack in address space 0 */
    CG_NEEDS_POINTER_WIDTH, /* the module's own */
    CG_NEEDS_STACK_WIDTH,   /* the same, for pointers to the stack */
    CG_NEEDS_ADDRESS_SPACE, /* the construct's text is its number */
} cg_need_t;

typedef struct {
    const char *names; /* as cg_span_in() reads them; NULL for the backends' names of KIND */
    const char *noun;  /* for messages */
    cg_reason_t reason;
    cg_need_t need;
    const char *probe; /* a module that uses the construct, or NULL */
    cg_name_kind_t kind;
} cg_construct_rule_t;

/* Something in a module that not every target has. */
typedef struct {
    const cg_construct_rule_t *rule; /* NULL if any target should take it */
    cg_span_t text;
    const cg_backend_t *owner; /* or NULL */
} cg_construct_t;

/* NAME has no sigil or quotes. OWN is the backend that the module was written for. */
cg_construct_t cg_construct_of_word(cg_span_t word);
cg_construct_t cg_construct_of_symbol(cg_span_t name, const cg_backend_t *own);
cg_construct_t cg_construct_of_bundle(cg_span_t name);
cg_construct_t cg_construct_of_target_type(cg_span_t name);

extern const cg_construct_rule_t cg_asm_rule, cg_portable_asm_rule, cg_address_space_rule;

/* Whether only some CPUs or features of a backend may have it. */
gboolean cg_construct_is_extension(cg_construct_t construct);

/* Function attributes and module flags that mean something to one platform only, or something
 * else to each. */
gboolean cg_is_platform_attribute(cg_span_t name);
gboolean cg_is_platform_flag(cg_span_t name);

/* The retargeting of a module from one platform to another. */
typedef struct {
    cg_platform_t from, to;
    gboolean leaves_program_space; /* its code moves from address space 1 to 0 */
    gboolean is_strict;            /* a module that names no target is not taken for a GPU's */
    cg_prober_t *prober;           /* of TO; may be NULL */
} cg_move_t;

gboolean cg_move_changes_architecture(const cg_move_t *move);

extern const char cg_stack_protector_probe[], cg_vector_unit_probe[];

/* Whether MOVE's target compiles PROBE, with KEYWORD in place of each "$". */
gboolean cg_move_supports(const cg_move_t *move, const char *probe, cg_span_t keyword);

gboolean cg_construct_is_foreign(const cg_construct_t *construct, const cg_move_t *move);

/* Whether no backend can compile INTRINSIC, because a pass of opt always lowers it first. */
gboolean cg_is_lowered_by_opt(const char *intrinsic);
