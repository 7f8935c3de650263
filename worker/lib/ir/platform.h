/* platform.h - what retargeting needs to know of a triple. Strings live as long as the process. */
#pragma once

#include "worker/lib/ir/lexer.h"

typedef enum {
    CG_FORMAT_ELF,
    CG_FORMAT_MACHO,
    CG_FORMAT_COFF,
    CG_FORMAT_XCOFF,
    CG_FORMAT_GOFF,
    CG_FORMAT_WASM,
} cg_format_t;

/* Its strings are interned, so they compare by address. */
typedef struct {
    const char *backend;      /* as cg_backend_of(), but r600 stands apart; "" if unknown */
    const char *architecture; /* one spelling for each: "x86_64" for "amd64" */
    cg_format_t format;
    guint pointer_bits;
} cg_platform_t;

cg_platform_t cg_platform_of(const char *triple);

/* The backend of this machine, which llc takes for a module that names none. */
const char *cg_platform_host(void);

/* Whether PLATFORM's backend is among the words of BACKENDS. */
gboolean cg_platform_in(const cg_platform_t *platform, const char *backends);

/* The feature that switches on scalable vectors, or NULL if none is known. */
const char *cg_platform_scalable_feature(const cg_platform_t *platform);

/* A usual triple for BACKEND, or else BACKEND itself. */
const char *cg_platform_usual_triple(const char *backend);

/* A triple that has the CPU, or one of the comma-separated FEATURES; NULL if they do not tell. */
const char *cg_platform_of_cpu(cg_span_t cpu);
const char *cg_platform_of_features(cg_span_t features);
