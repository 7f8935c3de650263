/* index.h - the index of a printed module, private to this folder. An entity is one top-level item:
 * a function, variable, type and so on. For each, the index lists the constructs that not every
 * target has, the points that retargeting may edit, and the entities that it uses. */
#pragma once

#include "worker/lib/ir/portability.h"
#include "worker/lib/ir/retarget.h"

typedef enum {
    CG_ENTITY_NONE,
    CG_ENTITY_FUNCTION,
    CG_ENTITY_VARIABLE,
    CG_ENTITY_ALIAS, /* or ifunc */
    CG_ENTITY_TYPE,
    CG_ENTITY_ATTRIBUTES,
    CG_ENTITY_METADATA,
    CG_ENTITY_COMDAT,
    CG_ENTITY_ASM,
    CG_ENTITY_TARGET, /* the triple or the layout */
} cg_entity_kind_t;

/* Indices into one of the module's arrays. */
typedef struct {
    guint first, end;
} cg_range_t;

typedef struct cg_entity cg_entity_t;
struct cg_entity {
    cg_entity_kind_t kind;
    cg_span_t text; /* whole lines */
    cg_span_t name; /* with its sigil */
    cg_range_t constructs, points, uses;
    const cg_entity_t *last_user; /* while indexing */

    /* Of functions, variables and aliases. */
    gboolean is_defined, is_emitted, address_taken;
    cg_span_t linkage;           /* for a function, from "define" on; may be empty */
    cg_span_t keyword, type;     /* "global", "alias" and so on, and what follows */
    const char *declaration_end; /* all after it belongs to the definition */

    /* Of functions. */
    cg_span_t body; /* the lines between its braces; empty for a declaration */
    gboolean has_address_space;
    const char *attributes_at;
    const cg_entity_t *attributes; /* or NULL */

    /* Of attribute groups. */
    guint count;
    gboolean forbids_size, optsize, minsize;
    cg_span_t cpu, features; /* empty if it names none, or a generic CPU */
};

typedef enum {
    CG_EDIT_CPU,           /* an attribute that names a CPU */
    CG_EDIT_FEATURES,      /* "target-features" */
    CG_EDIT_PLATFORM,      /* means something only to the module's own architecture */
    CG_EDIT_STACK_GUARD,   /* an attribute that asks for a stack protector */
    CG_EDIT_OPTNONE,       /* the attribute that keeps the optimizer away */
    CG_EDIT_FORMAT,        /* means something only to its own object format */
    CG_EDIT_COMDAT,        /* a comdat, or a mention of one */
    CG_EDIT_PROGRAM_SPACE, /* "addrspace(1)" where that holds the code */
    CG_EDIT_CALL,          /* empty: where a call would name its address space */
    CG_EDIT_BLOCK_ADDRESS,
    CG_EDIT_ALLOCA,      /* the line of one in address space 0 */
    CG_EDIT_LIFETIME,    /* the line of a lifetime marker */
    CG_EDIT_PATCH_BYTES, /* the code size of a stack map, patchpoint or statepoint */
} cg_edit_kind_t;

typedef struct {
    cg_edit_kind_t kind;
    cg_span_t text;
    const cg_entity_t *function; /* what is called or has the block; may be NULL */
} cg_edit_point_t;

struct cg_ir {
    GBytes *printed;
    cg_span_t text;
    cg_entity_t *entities;
    guint count;
    GHashTable *names;  /* cg_span_t to entity */
    GArray *constructs; /* of cg_construct_t */
    GArray *points;     /* of cg_edit_point_t */
    GPtrArray *uses;    /* of entities */
    const char *triple; /* see cg_ir_own_triple() */
    cg_platform_t platform;
    const cg_entity_t *cpu_group;         /* attributes that may yet show TRIPLE, or NULL */
    const cg_backend_t *intrinsics_owner; /* if TRIPLE is a guess; may be NULL */
    guint pointer_bits;                   /* by its layout, under which it was verified */
    cg_object_format_t format_shown;      /* by its sections and comdats */
    gboolean typed_pointers, has_program_space, types_have_constructs;
};

/* Takes an entity from the start of REST, or else a line. Its ranges and attributes are not set. */
cg_entity_t cg_next_entity(cg_span_t *rest);

/* NAME has its sigil. NULL if there is none. */
cg_entity_t *cg_ir_lookup(const cg_ir_t *ir, cg_span_t name);

/* The function NAME, spelt as it is or as LLVM prints it. NULL if there is none. */
const cg_entity_t *cg_ir_function(const cg_ir_t *ir, const char *name);

/* For each entity, by index, the first construct that IS_FOREIGN picks in it or in the types and
 * intrinsics that it uses, or NULL. Free with g_free. */
typedef gboolean (*cg_construct_test_t)(const cg_construct_t *construct, const cg_move_t *move);

static inline gboolean cg_ir_names_cpu(const cg_entity_t *group)
{
    return group && (cg_span_length(group->cpu) || cg_span_length(group->features));
}

static inline guint cg_ir_index(const cg_ir_t *ir, const cg_entity_t *entity)
{
    return (guint)(entity - ir->entities);
}
