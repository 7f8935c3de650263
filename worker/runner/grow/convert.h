/* convert.h - from a value of any type to one of any other, so that every operand fits. */
#pragma once

#include "worker/runner/grow/draft.h"

/* Builds the casts and shuffles. Where one of the types is an aggregate, VALUE may go unused. */
LLVMValueRef convert(LLVMValueRef value, LLVMTypeRef type);
