/* triple.h - what a triple says. Results live as long as the process. */
#pragma once

#include "proto/model/backend.h"

/* For modules that name no target, but need Windows or scalable vectors. */
#define CG_USUAL_WINDOWS_TRIPLE "x86_64-pc-windows-msvc"
#define CG_USUAL_SCALABLE_TRIPLE "aarch64-unknown-linux-gnu"

typedef enum {
    CG_FORMAT_ELF,
    CG_FORMAT_MACHO,
    CG_FORMAT_COFF,
    CG_FORMAT_XCOFF,
    CG_FORMAT_GOFF,
    CG_FORMAT_WASM,
} cg_format_t;

typedef struct {
    const cg_backend_t *backend; /* named "" if the triple has no architecture */
    const char *architecture;    /* interned, with one spelling for each: "x86_64" for "amd64" */
    cg_format_t format;
    guint pointer_bits;
} cg_platform_t;

cg_platform_t cg_platform_of(const char *triple);

/* The backend of this machine, which llc takes for a module that names none. */
const cg_backend_t *cg_host_backend(void);

/* How a triple spells the architecture that llc's -march calls NAME. May return NAME itself. */
const char *cg_architecture_of_march(const char *name);

const char *cg_usual_triple(const cg_backend_t *backend);

/* Whether they differ only in spelling, as x86_64-pc-linux-gnu and x86_64-linux-gnu do. */
gboolean cg_triples_are_alike(const char *one, const char *other);

/* TRIPLE, and then TRIPLE with each other architecture of its backend that is among the REGISTERED
 * ones, which are as llc --version lists them. The caller owns the array of interned strings. */
GPtrArray *cg_sibling_triples(const char *triple, const char *registered);
