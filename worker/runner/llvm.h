/* llvm.h - one libLLVM, loaded at run time. The headers give only the functions' types. */
#pragma once

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdbool.h>

#define LLVM_FUNCTIONS(X)                                                                          \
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
    X(CreateTargetMachine)                                                                         \
    X(DisposePassManager)                                                                          \
    X(DisposeTargetMachine)                                                                        \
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
    X(ParseIRInContext)                                                                            \
    X(PrintModuleToString)                                                                         \
    X(RunPassManager)                                                                              \
    X(RunPasses)                                                                                   \
    X(SetDataLayout)                                                                               \
    X(SetTarget)                                                                                   \
    X(SetTargetMachineAsmVerbosity)                                                                \
    X(TargetMachineEmitToMemoryBuffer)                                                             \
    X(VerifyModule)

extern struct llvm {
#define DECLARE(name) __typeof__(LLVM##name) *(name);
    LLVM_FUNCTIONS(DECLARE)
#undef DECLARE
    /* C++ functions that name the running pass. Either may be NULL. */
    const void *(*innermost_activity)(void);
    void *(*error_stream)(void);
} llvm;

/* Loads LIBRARY and registers every backend that it has. Says on stderr why it cannot. */
bool llvm_load(const char *library);
