/* constants.h - constants at the boundaries of their types. */
#pragma once

#include "worker/runner/grow/types.h"

LLVMValueRef small_constant(unsigned bits, uint64_t number);
LLVMValueRef boundary_constant(LLVMTypeRef type);

/* CONSTANT, of a parent, with the same meaning in TYPE; or NULL if it holds an address. */
LLVMValueRef constant_like(LLVMValueRef constant, LLVMTypeRef type);

/* A mask of LANES lanes for two vectors of SOURCE_LANES each. */
LLVMValueRef random_mask(unsigned lanes, unsigned source_lanes);
