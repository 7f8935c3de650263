/* bitcode.h - reads bitcode's top-level blocks, which every LLVM lays out alike. */
#pragma once

#include "proto/model/outcome.h"

/* The modules in an object file of any format, as GBytes. */
GPtrArray *cg_bitcode_in(GBytes *object);

/* BITCODE itself, or each of its modules as a file of its own if it has several. */
GPtrArray *cg_bitcode_split(GBytes *bitcode);

/* CG_REASON_TRUNCATED, CG_REASON_NO_CODE for a ThinLTO index, or CG_REASON_NONE. */
cg_reason_t cg_bitcode_flaw(GBytes *bitcode);

/* The triple of its first module, or NULL. Owned by the caller. */
char *cg_bitcode_triple(GBytes *bitcode);

gboolean cg_is_bitcode(GBytes *module);
