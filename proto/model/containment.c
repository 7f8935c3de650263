#include "proto/model/containment.h"

const char *const cg_containment_modes[] = {"strict", "best-effort", "off", NULL};

CG_DEFINE_RECORD(cg_containment, "the containment of compiles",
                 CG_ENUM(cg_containment_t, mode, cg_containment_modes, FALSE),
                 CG_FIELDS(cg_containment_t, readable, writable));
