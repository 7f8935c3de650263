/* types.h - the types of grown code, and changing them throughout a function. */
#pragma once

#include "proto/runner/order.h"
#include "worker/runner/grow/vocabulary.h"

extern cg_order_t order;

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

/* Of one element; 0 for a pointer. */
unsigned bits_of(LLVMTypeRef type);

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
