/* summary.h - what a reduced module is about: its main operation and its most unusual type. */
#pragma once

#include "proto/base/text.h"

enum {
    CG_TYPE_RARE = 3 /* from here on, front ends hardly emit a type */
};

/* Strings are interned, and "" if the module has no instruction. */
typedef struct {
    const char *operation;       /* for people: "llvm.maximum.f128", "shl <2 x i64>" */
    const char *name;            /* without types: "llvm.maximum", "shl" */
    const char *family;          /* the same for sibling operations: "round" for llvm.lrint */
    const char *type;            /* as IR spells it */
    const char *element;         /* of a vector or array, else TYPE */
    const char *type_kind;       /* "integer", "float", "pointer", "vector" or "aggregate" */
    const char *intrinsic_group; /* such as "vp" for llvm.vp.fadd, or "" */
    const char *conditions;      /* the attributes and calling convention that it needs besides */
    gboolean has_usual_element;  /* such as i32 or float */
    gboolean computes;           /* it does more than move values, as a load or a call does */
    gboolean is_rare;            /* an intrinsic, or an instruction that few functions have */
    gboolean is_clear;           /* so little else is left that the operation must be to blame */
    gboolean stands_out;         /* of the rest, so that a title may name it */
    gboolean has_only_constants; /* for operands */
    gboolean is_exotic;          /* few front ends emit this operation */
    guint type_rarity;           /* of TYPE: 0 for i32, 1 for half or <4 x i32>, 3 or more for i9 */
} cg_ir_summary_t;

/* MODULE is text as LLVM prints it. */
cg_ir_summary_t cg_ir_summarize(const char *module);
