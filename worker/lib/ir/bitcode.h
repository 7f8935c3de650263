/* bitcode.h - reads bitcode's top-level blocks, which every LLVM lays out alike. */
#pragma once

#include "proto/model/outcome.h"

/* The modules in an object file of any format, as GBytes that share OBJECT's memory. */
GPtrArray *cg_bitcode_in(GBytes *object);

/* CG_REASON_TRUNCATED, CG_REASON_NO_CODE for a ThinLTO index, or CG_REASON_NONE. */
cg_reason_t cg_bitcode_flaw(GBytes *bitcode);

gboolean cg_is_bitcode(GBytes *module);
