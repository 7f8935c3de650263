/* parents.h - the modules that a request brings along, and cutting functions out of them. */
#pragma once

#include "worker/runner/grow/types.h"

void parents_load(const string_ref_t *parts);

/* A function of a random parent, or NULL. *PART is that parent's number, from 1. */
LLVMValueRef random_parent(unsigned *part);

/* One of the request's plain calls of intrinsics, or NULL. */
LLVMValueRef random_intrinsic_call(void);

/* Leaves in MODULE up to COUNT small functions that suit any target, with what they need. */
void cut_small_functions(LLVMModuleRef module, unsigned count);

/* Leaves in MODULE only the function NAME, with what it needs. */
void cut_function(LLVMModuleRef module, const char *name);

/* Deletes the declarations and variables that nothing uses. */
void delete_unused(LLVMModuleRef module);
