/* backend.h - what is known about each LLVM backend, and what a triple says. Results live as long
 * as the process. */
#pragma once

#include "proto/base/text.h"

/* How many people compile for a backend, which orders the list of bugs. */
typedef enum {
    CG_USAGE_RARE,
    CG_USAGE_LOW, /* also that of an unknown backend */
    CG_USAGE_MEDIUM,
    CG_USAGE_HIGH,
    CG_USAGE_VERY_HIGH,
    CG_USAGE_HIGHEST,
} cg_usage_t;

/* How a backend differs from that of an ordinary CPU. */
enum {
    CG_ADDRESS_SPACES = 1 << 0, /* their numbers have a meaning; elsewhere all are plain memory */
    CG_GPU_MEMORY = 1 << 1,     /* it has address spaces 1 to 5, and 1 is global memory */
    CG_STACK_IN_SPACE_5 = 1 << 2,
    CG_CODE_IN_SPACE_1 = 1 << 3,
    CG_SCALABLE_VECTORS = 1 << 4,
    CG_COMMON_FEATURES = 1 << 5,     /* a feature means the same on all its architectures */
    CG_BORROWS_CONVENTIONS = 1 << 6, /* it uses the calling conventions of another row */
    CG_NEEDS_CPU = 1 << 7,           /* without one it may not even select a store */
    CG_CRASHES_ON_UNKNOWN_CPU = 1 << 8,
    CG_NO_TLS = 1 << 9,
    CG_NO_VA_ARG = 1 << 10,
    CG_NO_LIBCALLS = 1 << 11,
    CG_ONE_RETURN_REGISTER = 1 << 12,
    CG_NO_FUNCTION_LABELS = 1 << 20, /* its assembly has no "name:" before a function */
};

/* The kinds of names in IR that can belong to one backend. */
typedef enum {
    CG_INTRINSICS,       /* with the backend's prefix */
    CG_OTHER_INTRINSICS, /* with a neutral name */
    CG_TYPES,            /* keywords, and the names in target("...") */
    CG_EXTENSION_TYPES,  /* which only some of its CPUs have */
    CG_CONVENTIONS,
    CG_BUNDLES,
    CG_PERSONALITIES,
    CG_MODULE_FLAGS,
    CG_NAME_KINDS
} cg_name_kind_t;

/* Lists of names are as cg_span_in() reads them. */
typedef struct {
    const char *name;          /* of its folder in LLVM's source, in lower case */
    const char *architectures; /* in triples and in llc's list of targets */
    const char *prefixes[5];   /* of its classes, files and passes; the first is its title */
    cg_usage_t usage;
    guint traits;
    const char *scalable_feature; /* enables scalable vectors */
    const char *triple;           /* the usual one; NULL if the name will do */
    const char *owns[CG_NAME_KINDS];
} cg_backend_t;

/* Ends with a row whose name is NULL. */
extern const cg_backend_t cg_backends[];

/* The backend of a triple, an -march name or a backend's name; compare results by address. An
 * unknown architecture, or "", gets a backend of that name with no traits. */
const cg_backend_t *cg_backend(const char *triple);

/* The name of that backend: "x86" for "i686-linux-gnu", "amdgpu" for "r600". */
const char *cg_backend_of(const char *triple);

/* Whether one of ARCHITECTURES, which spaces separate, is the backend's that is called NAME. */
gboolean cg_has_backend(const char *architectures, const char *name);

/* The backend's name as LLVM's issue titles spell it, such as "RISC-V". */
const char *cg_backend_title(const char *triple);

/* The backend that owns NAME, which has no sigil or quotes; or NULL. */
const cg_backend_t *cg_backend_owning(cg_name_kind_t kind, cg_span_t name);

/* The name of the backend whose prefix begins the pass, class, file or node NAME; or NULL. LENGTH,
 * if not NULL, receives the prefix's length. */
const char *cg_backend_in_name(const char *name, size_t *length);

/* For modules that name no target, but need Windows or scalable vectors. */
#define CG_USUAL_WINDOWS_TRIPLE "x86_64-pc-windows-msvc"
#define CG_USUAL_SCALABLE_TRIPLE "aarch64-unknown-linux-gnu"

typedef enum {
    CG_OBJECT_ELF,
    CG_OBJECT_MACHO,
    CG_OBJECT_COFF,
    CG_OBJECT_XCOFF,
    CG_OBJECT_GOFF,
    CG_OBJECT_WASM,
} cg_object_format_t;

typedef struct {
    const cg_backend_t *backend; /* named "" if the triple has no architecture */
    const char *architecture;    /* interned, with one spelling for each: "x86_64" for "amd64" */
    cg_object_format_t format;
    guint pointer_bits;
} cg_platform_t;

cg_platform_t cg_platform_of(const char *triple);

/* The backend of this machine, which llc takes for a module that names none. */
const cg_backend_t *cg_host_backend(void);

/* How a triple spells the architecture that llc's -march calls NAME. May return NAME itself. */
const char *cg_architecture_of_march(const char *name);

/* The triple for a module or a report that shows only its backend. */
const char *cg_usual_triple(const cg_backend_t *backend);

/* Whether they differ only in spelling, as x86_64-pc-linux-gnu and x86_64-linux-gnu do. */
gboolean cg_triples_are_alike(const char *one, const char *other);

/* TRIPLE, and then TRIPLE with each other architecture of its backend that is among the REGISTERED
 * ones, which are as llc --version lists them. The caller owns the array of interned strings. */
GPtrArray *cg_sibling_triples(const char *triple, const char *registered);
