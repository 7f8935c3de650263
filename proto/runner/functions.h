/* functions.h - every function of LLVM that the runner calls, by its symbol.
 *
 * A library linked from a static build lists these and the backends' initializers in a table, as
 * the build may have hidden any of them. See worker/lib/toolchain/function_table.c. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "proto/runner/building.h"

/* Of the C API, without their prefix "LLVM". All are needed. */
#define CG_C_FUNCTIONS(X)                                                                          \
    X(AddTargetDependentFunctionAttr)                                                              \
    X(AddTargetLibraryInfo)                                                                        \
    X(ContextCreate)                                                                               \
    X(ContextDispose)                                                                              \
    X(ContextSetDiagnosticHandler)                                                                 \
    X(CopyStringRepOfTargetData)                                                                   \
    X(CreateMemoryBufferWithMemoryRange)                                                           \
    X(CreatePassBuilderOptions)                                                                    \
    X(CreatePassManager)                                                                           \
    X(CreateTargetDataLayout)                                                                      \
    X(DisposePassManager)                                                                          \
    X(DisposeTargetMachine)                                                                        \
    X(GetDataLayoutStr)                                                                            \
    X(GetDiagInfoDescription)                                                                      \
    X(GetDiagInfoSeverity)                                                                         \
    X(GetErrorMessage)                                                                             \
    X(GetFirstFunction)                                                                            \
    X(GetMDNodeOperands)                                                                           \
    X(GetMDString)                                                                                 \
    X(GetNamedMetadataOperands)                                                                    \
    X(GetNamedMetadataNumOperands)                                                                 \
    X(GetNextFunction)                                                                             \
    X(GetStringAttributeAtIndex)                                                                   \
    X(GetStringAttributeValue)                                                                     \
    X(GetTargetFromTriple)                                                                         \
    X(NormalizeTargetTriple)                                                                       \
    X(ParseCommandLineOptions)                                                                     \
    X(PrintModuleToString)                                                                         \
    X(RunPassManager)                                                                              \
    X(RunPasses)                                                                                   \
    X(SetDataLayout)                                                                               \
    X(SetTarget)                                                                                   \
    X(SetTargetMachineAsmVerbosity)                                                                \
    X(TargetHasTargetMachine)                                                                      \
    X(VerifyModule)                                                                                \
    X(WriteBitcodeToMemoryBuffer)

#define CG_ADD_PASSES(class)                                                                       \
    "_ZN4llvm" class "19addPassesToEmitFileERNS_6legacy15PassManagerBaseERNS_17raw_pwrite_streamE" \
                     "PS4_NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE"

/* The others: X(member of `llvm`, first major version that must have it, name for people, symbol,
 * symbol in older releases or NULL). */
#define CG_OTHER_FUNCTIONS(X)                                                                      \
    X(parse_ir, 0, "LLVMParseIRInContext", "LLVMParseIRInContext2", "LLVMParseIRInContext")        \
    X(get_version, 16, "LLVMGetVersion", "LLVMGetVersion", NULL)                                   \
    X(innermost_activity, 0, "llvm::SavePrettyStackState", "_ZN4llvm20SavePrettyStackStateEv",     \
      NULL)                                                                                        \
    X(error_stream, 0, "llvm::errs", "_ZN4llvm4errsEv", NULL)                                      \
    X(make_triple, 0, "llvm::Triple::Triple", "_ZN4llvm6TripleC1ERKNS_5TwineE", NULL)              \
    X(register_flags, 0, "llvm::codegen::RegisterCodeGenFlags",                                    \
      "_ZN4llvm7codegen20RegisterCodeGenFlagsC1Ev", NULL)                                          \
    X(target_options, 0, "llvm::codegen::InitTargetOptionsFromCodeGenFlags",                       \
      "_ZN4llvm7codegen33InitTargetOptionsFromCodeGenFlagsERKNS_6TripleE", NULL)                   \
    X(relocation_model, 0, "llvm::TargetMachine::getRelocationModel",                              \
      "_ZNK4llvm13TargetMachine18getRelocationModelEv", NULL)                                      \
    X(module_code_model, 0, "llvm::Module::getCodeModel", "_ZNK4llvm6Module12getCodeModelEv",      \
      NULL)                                                                                        \
    X(make_stream, 0, "llvm::raw_fd_ostream::raw_fd_ostream",                                      \
      "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE", NULL)                        \
    X(make_library_info, 0, "llvm::TargetLibraryInfoImpl::TargetLibraryInfoImpl",                  \
      "_ZN4llvm21TargetLibraryInfoImplC1ERKNS_6TripleENS_13VectorLibraryE",                        \
      "_ZN4llvm21TargetLibraryInfoImplC1ERKNS_6TripleE")                                           \
    X(make_runtime_info, 22, "llvm::RuntimeLibraryInfoWrapper::RuntimeLibraryInfoWrapper",         \
      "_ZN4llvm25RuntimeLibraryInfoWrapperC1ERKNS_6TripleENS_17ExceptionHandlingENS_8FloatABI7ABI" \
      "TypeENS_4EABIENS_9StringRefENS_13VectorLibraryE",                                           \
      NULL)                                                                                        \
    X(add_pass, 0, "llvm::legacy::PassManager::add",                                               \
      "_ZN4llvm6legacy11PassManager3addEPNS_4PassE", NULL)                                         \
    X(add_passes, 0, "llvm::TargetMachine::addPassesToEmitFile",                                   \
      CG_ADD_PASSES("24CodeGenTargetMachineImpl"), CG_ADD_PASSES("17LLVMTargetMachine"))

/* Only some jobs need these, and the tools do those jobs if one is missing. The columns are the
 * same. First, for flags of llc: */
#define CG_PARSE_OPTIONS                                                                           \
    "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamE"
#define CG_FLAG_FUNCTIONS(X)                                                                       \
    X(parse_options, 0, "llvm::cl::ParseCommandLineOptions",                                       \
      CG_PARSE_OPTIONS "PNS_3vfs10FileSystemES2_b", CG_PARSE_OPTIONS "S2_b")                       \
    X(set_function_attributes, 0, "llvm::codegen::setFunctionAttributes",                          \
      "_ZN4llvm7codegen21setFunctionAttributesENS_9StringRefES1_RNS_6ModuleE", NULL)               \
    X(exception_model, 22, "llvm::codegen::getExceptionModel",                                     \
      "_ZN4llvm7codegen17getExceptionModelEv", NULL)                                               \
    X(float_abi, 22, "llvm::codegen::getFloatABIForCalls",                                         \
      "_ZN4llvm7codegen19getFloatABIForCallsEv", NULL)                                             \
    X(eabi_version, 22, "llvm::codegen::getEABIVersion", "_ZN4llvm7codegen14getEABIVersionEv",     \
      NULL)                                                                                        \
    X(vector_library, 22, "llvm::codegen::getVectorLibrary",                                       \
      "_ZN4llvm7codegen16getVectorLibraryEv", NULL)                                                \
    X(abi_name, 22, "llvm::mc::getABIName", "_ZN4llvm2mc10getABINameEv", NULL)

/* For opt before llc. The second symbol is that of a build with libc++. */
#define CG_WRITE_BITCODE                                                                           \
    "_ZN4llvm18WriteBitcodeToFileERKNS_6ModuleERNS_11raw_ostreamEbPKNS_18ModuleSummaryIndexEb"
#define CG_OPTIONAL_FUNCTIONS(X)                                                                   \
    CG_FLAG_FUNCTIONS(X)                                                                           \
    X(write_bitcode, 0, "llvm::WriteBitcodeToFile", CG_WRITE_BITCODE "PSt5arrayIjLm5EE",           \
      CG_WRITE_BITCODE "PNSt3__15arrayIjLm5EEE")

/* An array of cg_table_entry_t, which ends with a NULL symbol. */
#define CG_FUNCTION_TABLE "cgsweep_functions"
typedef struct {
    const char *symbol;
    void *address;
} cg_table_entry_t;

/* Whether SYMBOL is one of the functions that llc calls to register a backend. */
static inline bool cg_is_backend_initializer(const char *symbol)
{
    static const char prefix[] = "LLVMInitialize";
    static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter",
                                        "AsmParser"};
    if (strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return false;
    /* The backend's name must not be empty: LLVMInitializeTarget is something else. */
    const char *rest = symbol + sizeof prefix - 1;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strlen(rest) > strlen(parts[i]) &&
            strcmp(rest + strlen(rest) - strlen(parts[i]), parts[i]) == 0)
            return true;
    }
    return false;
}
