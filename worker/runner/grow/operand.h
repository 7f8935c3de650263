/* operand.h - choosing types and values for the draft. */
#pragma once

#include "worker/runner/grow/convert.h"

/* A type of the values so far, or one that goes well with them. */
LLVMTypeRef draft_type(void);

/* Any value of TYPE: an earlier result, a constant, an argument, a load or an address. */
LLVMValueRef draft_value(LLVMTypeRef type);

/* The same, but no constant. */
LLVMValueRef draft_variable(LLVMTypeRef type);

/* Ends the block by returning VALUE, or nothing if it is NULL. */
void draft_return(LLVMValueRef value);
