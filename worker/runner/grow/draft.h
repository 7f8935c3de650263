/* draft.h - the function that is being built. Its signature follows from its body. */
#pragma once

#include "worker/runner/grow/constants.h"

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

/* Of a new variable, on the stack or global. */
LLVMValueRef draft_address(void);

/* A function of TYPE that `grown` only declares. */
LLVMValueRef draft_callee(LLVMTypeRef type);

unsigned random_convention(void);
LLVMAttributeRef attribute_named(const char *name);
