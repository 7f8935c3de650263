/* operations.h - what the instructions of a function or module do. CODE is its text. */
#pragma once

#include "proto/base/text.h"

/* Instructions that only move values or control about, such as load and br, have no kind. */
typedef enum {
    CG_OPERATION_COMMON = 1, /* arithmetic, casts and the like */
    CG_OPERATION_RARE = 2,   /* an intrinsic, or an instruction that few functions have */
    CG_OPERATION_HINT = 4,   /* an intrinsic that leaves no code behind */
} cg_operation_kind_t;

/* The distinct operations of KINDS, sorted; intrinsics lose their type suffixes. Owned by the
 * caller. */
char **cg_operations(cg_span_t code, cg_operation_kind_t kinds);

/* Whether CODE, written for TRIPLE, uses what a backend may refuse on a CPU without some feature:
 * a target's own intrinsics, an extension's types, or scalable vectors. */
gboolean cg_uses_extensions(cg_span_t code, const char *triple);

/* Whether CODE calls null, undef or poison. */
gboolean cg_calls_constant(cg_span_t code);

/* Adds a static string to KINDS for each kind of undefined behaviour in CODE that LLVM's lint pass
 * does not look for. */
void cg_add_undefined_behaviour(const char *code, GPtrArray *kinds);

guint cg_count_instructions(cg_span_t code);
