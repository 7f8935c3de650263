/* types.h - the types and constants of grown code, and the seeded choices that make them. */
#pragma once

#include "proto/runner/protocol.h"
#include "worker/runner/grow/vocabulary.h"

/* --- Random choices --- */

extern uint64_t random_state;

#define ONE_OF(array) (array)[below(COUNT_OF(array))]

/* SplitMix64. */
static inline uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline unsigned below(unsigned limit)
{
    return limit ? (unsigned)(random_bits() % limit) : 0;
}

static inline unsigned any_of(const choices_t *choices)
{
    return choices->values[below(choices->count)];
}

static inline bool percent(unsigned share)
{
    return below(100) < share;
}

/* --- Types, and changing them throughout a function --- */

extern cg_grow_request_t request;

typedef enum {
    CLASS_INTEGER,
    CLASS_FLOAT,
    CLASS_POINTER,
    CLASS_OTHER /* no scalar or vector of the above */
} class_t;

typedef struct {
    unsigned lanes; /* 0 for a scalar */
    bool is_scalable;
} shape_t;

LLVMTypeRef integer_type(unsigned bits);
LLVMTypeRef pointer_type(void);
LLVMTypeRef element_of(LLVMTypeRef type);
class_t class_of(LLVMTypeRef type);
shape_t shape_of(LLVMTypeRef type);
LLVMTypeRef shaped(LLVMTypeRef element, shape_t shape);

/* The bits of one element, and of all; 0 for pointers. */
unsigned bits_of(LLVMTypeRef type);
unsigned size_of(LLVMTypeRef type);

/* With IS_PLAIN, only what C has on every target. */
LLVMTypeRef random_element(class_t class, bool is_plain);
shape_t random_shape(void);

/* ELEMENT in SHAPE, with fewer lanes or a plainer element where compiling it would only be slow, or
 * no backend has it. */
LLVMTypeRef sensible(LLVMTypeRef element, shape_t shape);

/* A type of CLASS with the shape of TYPE; TYPE itself if it is one. */
LLVMTypeRef as_class(LLVMTypeRef type, class_t class);

/* One element type becomes another, and one shape another. Zeroed, it changes nothing. */
typedef struct {
    LLVMTypeRef old_element, new_element;
    bool reshapes;
    shape_t old_shape, new_shape;
} retyping_t;

/* A change that affects TYPE. */
retyping_t random_retyping(LLVMTypeRef type);

/* NULL if grown code has no use for TYPE, such as a token or a large array. */
LLVMTypeRef retype(const retyping_t *retyping, LLVMTypeRef type);

/* --- Constants at the boundaries of their types --- */

LLVMValueRef small_constant(unsigned bits, uint64_t number);
LLVMValueRef boundary_constant(LLVMTypeRef type);

/* CONSTANT, of a parent, with the same meaning in TYPE; or NULL if it holds an address. */
LLVMValueRef constant_like(LLVMValueRef constant, LLVMTypeRef type);

/* A vector of TYPE with SCALAR in each lane. For a constant, the builder folds it. */
LLVMValueRef build_splat(LLVMBuilderRef at, LLVMValueRef scalar, LLVMTypeRef type);

/* A mask of LANES lanes for two vectors of SOURCE_LANES each. */
LLVMValueRef random_mask(unsigned lanes, unsigned source_lanes);
