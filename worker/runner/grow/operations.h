/* operations.h - every instruction that is not control flow. */
#pragma once

#include "worker/runner/grow/draft.h"

typedef struct {
    LLVMValueRef *items;
    unsigned count;
} values_t;

/* The request's plain calls of intrinsics, which new calls are modelled on. */
extern values_t plain_calls;

/* Call once for each request. */
void operations_init(void);

/* Returns the result; or NULL if there is none, or no way to build STEP's opcode. */
LLVMValueRef build_operation(const step_t *step);

/* Weighted by how much code the backends have for it. */
opcode_t random_opcode(void);

/* One that takes the same operands as OPCODE, where there is such. */
opcode_t related_opcode(opcode_t opcode);
