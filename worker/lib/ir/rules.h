/* rules.h - which parts of the IR belong to which targets. */
#pragma once

#include "proto/model/outcome.h"
#include "worker/lib/ir/platform.h"
#include "worker/lib/ir/retarget.h"

typedef enum {
    CG_NEEDS_BACKEND, /* BACKEND, which defines it, or with "" the module's own */
    CG_NEEDS_OTHER,   /* any but BACKEND */
    CG_NEEDS_SUPPORT, /* any that compiles PROBE */
    CG_NEEDS_WINDOWS,
    CG_NEEDS_POINTER_WIDTH, /* the module's own; on BACKEND the stack has another */
    CG_NEEDS_ADDRESS_SPACE, /* the trait's text is its number */
    CG_NEEDS_CAST,          /* support, and both address spaces to remain */
    CG_NEEDS_SCALABLE,      /* support, with the vector unit switched on */
} cg_need_t;

typedef struct {
    const char *names; /* as cg_span_in() reads them */
    const char *noun;  /* for people */
    cg_reason_t reason;
    cg_need_t need;
    const char *backend;
    const char *probe; /* from probes.h, or NULL */
} cg_rule_t;

/* Something in a module that not every target has. */
typedef struct {
    const cg_rule_t *rule;
    cg_span_t text;
} cg_trait_t;

/* Each gives NULL for what any target should take. NAME has no sigil or quotes. */
const cg_rule_t *cg_rule_of_word(cg_span_t word);
const cg_rule_t *cg_rule_of_symbol(cg_span_t name, const char *own_backend);
const cg_rule_t *cg_rule_of_bundle(cg_span_t name);
const cg_rule_t *cg_rule_of_target_type(cg_span_t name);

extern const cg_rule_t cg_asm_rule, cg_address_space_rule, cg_numbered_convention_rule;

/* Function attributes and module flags that mean something to one platform only, or something
 * else to each. */
gboolean cg_rule_is_platform_attribute(cg_span_t name);
gboolean cg_rule_is_platform_flag(cg_span_t name);

/* The one backend that RULE's names belong to, or NULL if they are shared. */
const char *cg_rule_owner(const cg_rule_t *rule);

/* A module on its way from one platform to another. */
typedef struct {
    cg_platform_t from, to;
    gboolean leaves_program_space; /* AVR's address space 1 becomes the ordinary one */
    cg_prober_t *prober;           /* of TO; may be NULL */
} cg_move_t;

/* Whether MOVE's target compiles PROBE, written for KEYWORD. */
gboolean cg_move_supports(const cg_move_t *move, const char *probe, cg_span_t keyword);

gboolean cg_trait_is_foreign(const cg_trait_t *trait, const cg_move_t *move);
