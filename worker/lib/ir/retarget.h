/* retarget.h - indexes a module, and adapts it to a target that it was not written for.
 *
 * Works on the text that LLVM prints for a valid module, so the result is exactly what gets
 * compiled and stored, with or without a libLLVM. It runs nothing itself: a prober answers
 * whether a target supports a construct. */
#pragma once

#include "proto/base/text.h"
#include "proto/model/outcome.h"

typedef struct cg_ir cg_ir_t;

typedef enum {
    CG_CPU_UNKNOWN, /* to the backend, which would ignore it */
    CG_CPU_REFUSED, /* on this triple, as a 32-bit CPU is on a 64-bit one */
    CG_CPU_WORKS,
} cg_cpu_status_t;

/* Asks LLVM about one target. */
typedef struct cg_prober cg_prober_t;
struct cg_prober {
    /* Whether it compiles MODULE, a probe, to a file that defines SYMBOL, unless that is NULL.
     * Where there is no prober, the answer is no. */
    gboolean (*compiles)(cg_prober_t *prober, const char *module, const char *symbol);
    /* What its triple makes of CPU and FEATURES; either may be empty. */
    cg_cpu_status_t (*try_cpu)(cg_prober_t *prober, cg_span_t cpu, cg_span_t features);
};

/* Indexes PRINTED, which LLVM 15 or later wrote, and keeps a reference to it. HINT is the triple
 * that the module's RUN: lines name, or "". */
cg_ir_t *cg_ir_new(GBytes *printed, const char *hint);
void cg_ir_free(cg_ir_t *ir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_ir_t, cg_ir_free)

/* The target that the module was written for: its triple, else the hint, else what its intrinsics
 * or CPU attributes show, else "". Borrowed. */
const char *cg_ir_own_triple(const cg_ir_t *ir);

/* Whether only its CPU attributes can tell which target it was written for. */
gboolean cg_ir_awaits_triple(const cg_ir_t *ir);

/* Such a module takes TRIPLE as its own if PROBER, which is that triple's, knows its attributes. */
void cg_ir_offer_triple(cg_ir_t *ir, const char *triple, cg_prober_t *prober);

/* False if the module defines no function, variable or asm. */
gboolean cg_ir_has_code(const cg_ir_t *ir);

/* The first thing in FUNCTION, or with "" anywhere, that belongs to another target than TRIPLE,
 * such as "target-cpu x86-64"; or NULL. Owned by the caller. */
char *cg_ir_foreign_construct(const cg_ir_t *ir, const char *function, const char *triple,
                              cg_prober_t *prober);

/* The first doubtful thing that retargeting keeps: an address space that a GPU gives a meaning
 * to, in a module that names no target. */
char *cg_ir_doubtful_construct(const cg_ir_t *ir, const char *function, const char *triple);

/* Whether FUNCTION calls an intrinsic that is neutral by name, but that retargeting drops. */
gboolean cg_ir_uses_unportable_intrinsic(const cg_ir_t *ir, const char *function);

/* The names of the functions that it defines. Free with g_strfreev(). */
char **cg_ir_definitions(const cg_ir_t *ir);

/* The text of FUNCTION, or with "" of the module. Empty if there is no such function. */
cg_span_t cg_ir_code(const cg_ir_t *ir, const char *function);

/* The rare operations of FUNCTION, sorted and joined by spaces. Failures that read alike but differ
 * in this likely have different causes. Owned by the caller. */
char *cg_ir_rare_operations(const cg_ir_t *ir, const char *function);

/* The size in bytes that FUNCTION, or with "" the module, would have with its wide types written
 * out as scalars. Tells a compile that is merely large from one that never ends. */
double cg_ir_expanded_size(const cg_ir_t *ir, const char *function);

typedef struct {
    const char *triple;
    gboolean retarget;          /* FALSE keeps what belongs to other targets */
    const char *opt;            /* "s" and "z" add the size attributes to every function */
    const char *const *without; /* functions to turn into declarations, or NULL */
    cg_prober_t *prober;        /* of the target; may be NULL */
    const char *only;           /* the one function to keep defined, or NULL */
    const char *features;       /* the target's, or NULL */
    gboolean is_intended;       /* a RUN: line names the target, so it is the module's own */
    gboolean lacks_extensions;  /* drop what uses the intrinsics and types of the backend itself */
    gboolean is_strict;         /* also drop what is doubtful, or is another backend's */
    gboolean drops_optnone;
    const char *layout; /* the data layout that the module is given, or NULL */
} cg_fit_request_t;

typedef struct {
    GBytes *text;       /* owned by the caller; NULL if nothing had to change, or if SKIP */
    gboolean skip;      /* no code is left to compile */
    guint dropped;      /* functions that could not be moved */
    cg_reason_t reason; /* the commonest cause among them */
} cg_fit_t;

/* Unless asked, nothing is dropped for the backend that the module was written for, except Windows
 * exception handling that leaves Windows and what another pointer width makes invalid. The text is
 * valid IR for "llc -mtriple=TRIPLE", which replaces its layout and triple. */
cg_fit_t cg_ir_fit(const cg_ir_t *ir, const cg_fit_request_t *request);
