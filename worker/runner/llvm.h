/* llvm.h - one libLLVM, loaded at run time. The headers give only the functions' types. */
#pragma once

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "proto/runner/functions.h"

/* Room for any C++ object that the runner makes; well above the size of each. */
typedef struct {
    _Alignas(16) char bytes[2048];
} object_t;

/* llvm::StringRef, std::optional of an enum, and llvm::Twine, as C++ passes them. */
typedef struct {
    const char *text;
    size_t size;
} string_ref_t;

typedef struct {
    int value;
    bool is_set;
} optional_t;

typedef struct {
    const char *text;
    void *unused[3];
    unsigned char left_kind, right_kind;
} twine_t;

extern struct llvm {
#define DECLARE(name) __typeof__(LLVM##name) *(name);
    CG_C_FUNCTIONS(DECLARE)
    CG_BUILDING_C_FUNCTIONS(DECLARE)
#undef DECLARE
    LLVMBool (*parse_ir)(LLVMContextRef context, LLVMMemoryBufferRef buffer, LLVMModuleRef *module,
                         char **message);
    void (*get_version)(unsigned *major, unsigned *minor, unsigned *patch);
    LLVMBuilderRef (*builder_for_module)(LLVMModuleRef module);
    LLVMBuilderRef (*builder_in_context)(LLVMContextRef context);
    unsigned major;
    /* Each of these may be NULL; see can_use(). */
    void (*make_triple)(object_t *self, const twine_t *text);
    void (*register_flags)(object_t *self);
    object_t (*target_options)(const object_t *triple);
    void (*make_stream)(object_t *self, int descriptor, bool closes, bool is_unbuffered, int kind);
    void (*make_library_info)(object_t *self, const object_t *triple, int vector_library);
    bool (*add_passes)(LLVMTargetMachineRef machine, LLVMPassManagerRef manager, object_t *out,
                       object_t *split_dwarf_out, int kind, bool skips_verifier, void *module_info);
    object_t (*run_codegen)(LLVMTargetMachineRef machine, LLVMModuleRef module, object_t *out,
                            object_t *split_dwarf_out, int kind, bool skips_verifier,
                            bool knows_no_library, void **file_system);
    /* Releases differ only in the parameters after OVERVIEW, which are all zero. */
    bool (*parse_options)(int count, const char *const *words, string_ref_t overview, void *errors,
                          void *file_system, const char *variable, bool needs_two_dashes);
    void (*set_function_attributes)(void); /* see codegen.c */
    void (*write_bitcode)(LLVMModuleRef module, object_t *out, bool keeps_order_of_uses,
                          const void *summary, bool makes_hash, void *hash);
    void (*copy_flags)(LLVMValueRef instruction, LLVMValueRef from, bool copies_wrap_flags);
} llvm;

/* Loads LIBRARY and registers every backend that it has. Says on stderr why it cannot, naming each
 * function of the C API that is missing. */
bool llvm_load(const char *library);

bool llvm_has(const char *symbol);

/* A sentence that names a function for growing modules which the library lacks, or NULL. */
const char *llvm_lacks_for_building(void);

/* An llvm::Triple, which is never destroyed. */
object_t *llvm_new_triple(const char *text);

/* --- What the runner can do beyond LLVM's C API ---
 *
 * Trunk renames a C++ function every few months. The runner then loses only the capabilities that
 * need it, and falls back on the C API, or leaves the jobs that this gets wrong to the tools. */

bool can_use(cg_capability_t capability);

/* Whether jobs are worse off without it. Not so where this release has no use for it. */
bool has_lost(cg_capability_t capability);

/* Gives up CAPABILITIES, whose functions are there but do not work, in place of any that an earlier
 * call gave up. */
void capabilities_distrust(unsigned capabilities);

/* A line for each lost capability, with its cause and what happens instead. */
string_ref_t capabilities_lost(void);
