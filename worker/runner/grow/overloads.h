/* overloads.h - an intrinsic's types and constraints, found by asking LLVM and its verifier. */
#pragma once

#include "worker/runner/grow/step.h"

enum {
    OVERLOADS_MAX = 6,
    PARAMETERS_MAX = 20
};

/* The result, or its members, and then the parameters. */
typedef struct {
    LLVMTypeRef types[2 * PARAMETERS_MAX];
    unsigned count, first_parameter;
} signature_t;

/* Where an intrinsic's overloaded types are in its signature. */
typedef struct {
    unsigned id, count;
    unsigned places[OVERLOADS_MAX];
    unsigned pieces;    /* the first type is divided into this many, if not 0 */
    bool needs_vectors; /* a type is derived from another, which LLVM asserts to be a vector */
} overloads_t;

typedef struct {
    LLVMValueRef callee;
    unsigned count;
    LLVMTypeRef types[PARAMETERS_MAX];
    LLVMValueRef fixed[PARAMETERS_MAX]; /* immediates and metadata; else NULL */
} call_t;

/* The id of the intrinsic that INSTRUCTION calls, or 0. */
unsigned intrinsic_of(LLVMValueRef instruction);

/* Without the suffixes of its types. */
string_ref_t intrinsic_name(unsigned id);

bool intrinsic_is_of_target(unsigned id);

/* Whether a call of it may go to any target, with any types. */
bool intrinsic_is_portable(unsigned id);

signature_t signature_of(LLVMTypeRef function_type);
overloads_t overloads_of(unsigned id);
bool is_immediate(LLVMValueRef callee, unsigned index);

/* Fills in CALL for TYPES, with the immediates of EXAMPLE unless that is NULL. Returns whether it
 * is valid. */
bool plan_call(call_t *call, const overloads_t *overloads, LLVMTypeRef *types,
               LLVMValueRef example);

/* Builds CALL on STEP's operands, or without one on new arguments. NULL if it returns nothing. */
LLVMValueRef emit_call(const call_t *call, const step_t *step);
