/* step.h - building one operation, from nothing or after the model of a parent's instruction.
 * One function serves both: what it does not take from the model, it chooses. */
#pragma once

#include "worker/runner/grow/operand.h"

/* Leads from a parent's values to the draft's. */
typedef struct copy {
    retyping_t retyping;
    unsigned drift; /* the percentage of operands and details that are not copied */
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
