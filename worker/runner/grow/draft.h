/* draft.h - the function that is being built, and the choice of its operands. Its signature
 * follows from its body. */
#pragma once

#include "worker/runner/grow/types.h"

enum {
    DRAFT_VALUES_MAX = 256,
    DRAFT_INPUTS_MAX = 24
};

extern LLVMBuilderRef builder;

extern struct draft {
    LLVMValueRef function;
    LLVMValueRef values[DRAFT_VALUES_MAX]; /* those that dominate the builder's place */
    unsigned value_count;
    LLVMValueRef inputs[DRAFT_INPUTS_MAX]; /* each stands for an argument */
    unsigned input_count;
    LLVMTypeRef return_type; /* NULL until the first return */
    LLVMValueRef personality;
    bool is_strict; /* it has constrained floating-point operations */
} draft;

void draft_begin(void);

/* Adds the function to `grown`, with every result put to use. If LLVM's verifier rejects it, it is
 * left out, and the result is NULL. */
LLVMValueRef draft_finish(const char *name);

LLVMBasicBlockRef draft_block(void);

LLVMBuilderRef builder_at_start(LLVMBasicBlockRef block);

/* Returns VALUE, which later operations may now use. */
LLVMValueRef draft_offer(LLVMValueRef value);

/* A new argument. */
LLVMValueRef draft_input(LLVMTypeRef type);

/* A function of TYPE that `grown` only declares. */
LLVMValueRef draft_callee(LLVMTypeRef type);

unsigned random_convention(void);
LLVMAttributeRef attribute_named(const char *name);

/* --- Operands --- */

/* Builds the casts and shuffles. Where one of the types is an aggregate, VALUE may go unused. */
LLVMValueRef convert(LLVMValueRef value, LLVMTypeRef type);

/* A type of the values so far, or one that goes well with them. */
LLVMTypeRef draft_type(void);

/* Any value of TYPE: an earlier result, a constant, an argument, a load or an address. */
LLVMValueRef draft_value(LLVMTypeRef type);

/* The same, but no constant. */
LLVMValueRef draft_variable(LLVMTypeRef type);

/* Ends the block by returning VALUE, or nothing if it is NULL. */
void draft_return(LLVMValueRef value);

/* --- One operation, from nothing or after the model of a parent's instruction ---
 *
 * One function serves both: what it does not take from the model, it chooses. */

/* Leads from a parent's values to the draft's. */
typedef struct copy {
    retyping_t retyping;
    unsigned change_percent; /* of the operands and details, which are not copied */
    struct {
        LLVMValueRef original, copy;
    } pairs[DRAFT_VALUES_MAX];
    unsigned pair_count;
} copy_t;

typedef struct {
    opcode_t opcode;
    LLVMTypeRef type;   /* what the result should be; the operation may differ */
    LLVMValueRef model; /* or NULL */
    copy_t *copy;       /* NULL without a model */
} step_t;

/* The draft's value for ORIGINAL, or NULL. */
LLVMValueRef copy_find(const copy_t *copy, LLVMValueRef original);
void copy_remember(copy_t *copy, LLVMValueRef original, LLVMValueRef value);

/* What stands for ORIGINAL, as TYPE. */
LLVMValueRef copy_value(copy_t *copy, LLVMValueRef original, LLVMTypeRef type);

/* Whether to copy a detail of the model, such as its predicate, which needs the same opcode. */
bool step_follows(const step_t *step);

/* The model's operand INDEX, or NULL. */
LLVMValueRef step_original(const step_t *step, unsigned index);

/* The type of operand INDEX: a scalar or a vector. */
LLVMTypeRef step_operand_type(const step_t *step, unsigned index);

LLVMValueRef step_operand(const step_t *step, unsigned index, LLVMTypeRef type);
