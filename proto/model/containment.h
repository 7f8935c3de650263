/* containment.h - how far the user lets a compile out of its confines. */
#pragma once

#include "proto/base/record.h"

typedef enum {
    CG_CONTAINMENT_STRICT,      /* what the kernel cannot contain is not run */
    CG_CONTAINMENT_BEST_EFFORT, /* it is run, with what protection the kernel has */
    CG_CONTAINMENT_OFF,
} cg_containment_mode_t;

typedef struct {
    cg_containment_mode_t mode;
    GPtrArray *readable, *writable; /* absolute paths, beyond a tool's own files; interned */
} cg_containment_t;

extern const char *const cg_containment_modes[];
extern const cg_record_t cg_containment_record;
