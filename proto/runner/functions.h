/* functions.h - every function of LLVM that the runner calls, by its symbol.
 *
 * A library linked from a static build lists these and the backends' initializers in a table, as
 * the build may have hidden any of them. See worker/lib/toolchain/link.c. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Of the C API, without their prefix "LLVM". All are needed. */
// clang-format off
#define CG_C_FUNCTIONS(X) \
    X(AddTargetDependentFunctionAttr) X(AddTargetLibraryInfo) X(ContextCreate) X(ContextDispose) \
    X(ContextSetDiagnosticHandler) X(ContextSetYieldCallback) X(CopyStringRepOfTargetData) \
    X(CreateMemoryBufferWithMemoryRange) X(CreatePassBuilderOptions) X(CreatePassManager) \
    X(CreateTargetDataLayout) X(CreateTargetMachine) X(DisposePassManager) X(DisposeTargetMachine) \
    X(EnablePrettyStackTrace) X(GetBufferSize) X(GetBufferStart) X(GetDataLayoutStr) \
    X(GetDefaultTargetTriple) X(GetDiagInfoDescription) X(GetDiagInfoSeverity) X(GetErrorMessage) \
    X(GetFirstFunction) X(GetFirstGlobal) X(GetIntrinsicID) X(GetMDNodeOperands) X(GetMDString) \
    X(GetModuleFlag) X(GetNamedMetadataNumOperands) X(GetNamedMetadataOperands) X(GetNextFunction) \
    X(GetNextGlobal) X(GetSection) X(GetStringAttributeAtIndex) X(GetStringAttributeValue) \
    X(GetTargetFromTriple) X(GetValueName2) X(IsDeclaration) X(IsThreadLocal) \
    X(NormalizeTargetTriple) X(ParseCommandLineOptions) X(PrintModuleToString) X(RunPassManager) \
    X(RunPasses) X(SetDataLayout) X(SetTarget) X(SetTargetMachineAsmVerbosity) \
    X(TargetHasTargetMachine) X(TargetMachineEmitToMemoryBuffer) X(VerifyModule) \
    X(WriteBitcodeToMemoryBuffer)

/* Likewise, but only to grow modules. A library that lacks one still compiles. */
#define CG_BUILDING_C_FUNCTIONS(X) \
    X(AddAttributeAtIndex) X(AddCallSiteAttribute) X(AddCase) X(AddDestination) X(AddFunction) \
    X(AddGlobal) X(AddIncoming) X(AppendBasicBlockInContext) X(AppendExistingBasicBlock) \
    X(ArrayType) X(BFloatTypeInContext) X(BasicBlockAsValue) X(BuildAlloca) X(BuildArrayAlloca) \
    X(BuildAtomicCmpXchg) X(BuildAtomicRMW) X(BuildBinOp) X(BuildBr) X(BuildCall2) X(BuildCast) \
    X(BuildCondBr) X(BuildExtractElement) X(BuildExtractValue) X(BuildFCmp) X(BuildFNeg) \
    X(BuildFence) X(BuildFreeze) X(BuildGEP2) X(BuildICmp) X(BuildIndirectBr) \
    X(BuildInsertElement) X(BuildInsertValue) X(BuildInvoke2) X(BuildLandingPad) X(BuildLoad2) \
    X(BuildPhi) X(BuildResume) X(BuildRet) X(BuildRetVoid) X(BuildSelect) X(BuildShuffleVector) \
    X(BuildStore) X(BuildSwitch) X(BuildUnreachable) X(BuildVAArg) X(ConstIntGetSExtValue) \
    X(ConstIntGetZExtValue) X(ConstIntOfArbitraryPrecision) X(ConstNull) X(ConstReal) \
    X(ConstRealGetDouble) X(ConstVector) X(CountIncoming) X(CountParamTypes) \
    X(CountStructElementTypes) X(CreateEnumAttribute) X(DeleteFunction) \
    X(DeleteGlobal) X(DoubleTypeInContext) X(FP128TypeInContext) X(FloatTypeInContext) \
    X(FunctionType) X(GetAggregateElement) X(GetAlignment) X(GetAllocatedType) X(GetArrayLength) \
    X(GetAtomicRMWBinOp) X(GetBasicBlockParent) X(GetCalledFunctionType) X(GetCalledValue) \
    X(GetElementType) X(GetEnumAttributeAtIndex) X(GetEnumAttributeKindForName) \
    X(GetFCmpPredicate) X(GetFirstBasicBlock) X(GetFirstInstruction) X(GetFirstUse) \
    X(GetFunctionCallConv) X(GetICmpPredicate) X(GetIncomingBlock) X(GetIncomingValue) \
    X(GetIndices) X(GetInsertBlock) X(GetInstructionCallConv) X(GetInstructionOpcode) \
    X(GetInstructionParent) X(GetIntTypeWidth) X(GetIntrinsicDeclaration) X(GetLinkage) \
    X(GetMaskValue) X(GetNamedFunction) X(GetNextBasicBlock) X(GetNextInstruction) X(GetNextUse) \
    X(GetNumArgOperands) X(GetNumMaskElements) X(GetNumOperands) X(GetNumSuccessors) X(GetOperand) \
    X(GetOrdering) X(GetParam) X(GetParamTypes) X(GetPoison) X(GetReturnType) \
    X(GetStructElementTypes) X(GetSuccessor) X(GetTypeKind) X(GetUndef) X(GetUser) \
    X(GetVectorSize) X(GetVolatile) X(GlobalGetValueType) X(HalfTypeInContext) X(IntTypeInContext) \
    X(IntrinsicCopyOverloadedName2) X(IntrinsicGetType) X(IntrinsicIsOverloaded) X(IsACallInst) \
    X(IsAConstantFP) X(IsAConstantInt) X(IsAFunction) X(IsAGlobalValue) X(IsAInlineAsm) \
    X(IsAInstruction) X(IsAMDString) X(IsAPHINode) X(IsATerminatorInst) X(IsConstant) \
    X(IsFunctionVarArg) X(IsNull) X(IsPoison) X(IsUndef) X(LookupIntrinsicID) \
    X(MDStringInContext2) X(MetadataAsValue) X(MetadataTypeInContext) \
    X(ModuleCreateWithNameInContext) X(PPCFP128TypeInContext) X(PointerTypeInContext) \
    X(PositionBuilder) X(PositionBuilderAtEnd) X(PositionBuilderBefore) \
    X(RemoveBasicBlockFromParent) X(ReplaceAllUsesWith) X(ScalableVectorType) X(SetAlignment) \
    X(SetCleanup) X(SetComdat) X(SetFunctionCallConv) X(SetInitializer) X(SetInstructionCallConv) \
    X(SetLinkage) X(SetModuleInlineAsm2) X(SetOrdering) X(SetPersonalityFn) X(SetTailCall) \
    X(SetThreadLocal) X(SetValueName2) X(SetVolatile) X(SetWeak) X(StripModuleDebugInfo) \
    X(StructGetTypeAtIndex) X(StructTypeInContext) X(TypeOf) X(ValueAsBasicBlock) X(VectorType) \
    X(VerifyFunction) X(VoidTypeInContext) X(X86FP80TypeInContext)
// clang-format on

/* Of the C API too, but not of every release. */
#define CG_PARSE_IR "LLVMParseIRInContext2", "LLVMParseIRInContext"
#define CG_GET_VERSION "LLVMGetVersion"
#define CG_BUILDER_FOR_MODULE "LLVMCreateBuilderForModule"
#define CG_BUILDER_IN_CONTEXT "LLVMCreateBuilderInContext"

/* What the runner can do only with C++ functions. It does without each that the library lacks. */
typedef enum {
    CG_TARGET_OPTIONS = 1 << 0,
    CG_WARM_PIPELINES = 1 << 1,
    CG_NEW_PASS_MANAGER = 1 << 2,
    CG_LLC_FLAGS = 1 << 3,
    CG_OPT_OUTPUT = 1 << 4,
    CG_GROWN_FLAGS = 1 << 5,
    CG_LIBRARY_INFO = 1 << 6,
} cg_capability_t;

#define CG_ADD_PASSES(class)                                                                       \
    "_ZN4llvm" class "19addPassesToEmitFileERNS_6legacy15PassManagerBaseERNS_17raw_pwrite_streamE" \
                     "PS4_NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE"
#define CG_PARSE_OPTIONS(rest)                                                                     \
    "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamE" rest
#define CG_SET_ATTRIBUTES(parameters) "_ZN4llvm7codegen21setFunctionAttributesE" parameters
#define CG_SET_ATTRIBUTES_OF_MODULE_LAST CG_SET_ATTRIBUTES("NS_9StringRefES1_RNS_6ModuleE")
#define CG_WRITE_BITCODE(hash)                                                                     \
    "_ZN4llvm18WriteBitcodeToFileERKNS_6ModuleERNS_11raw_ostreamEbPKNS_"                           \
    "18ModuleSummaryIndexEb" hash

/* X(member of `llvm`, the capabilities that need it, name for people, its symbols...). When LLVM
 * renames one, add the new symbol. */
#define CG_CXX_FUNCTIONS(X)                                                                        \
    X(make_triple, CG_TARGET_OPTIONS | CG_LIBRARY_INFO | CG_LLC_FLAGS, "llvm::Triple::Triple",     \
      "_ZN4llvm6TripleC1ERKNS_5TwineE")                                                            \
    X(register_flags, CG_TARGET_OPTIONS | CG_LLC_FLAGS, "llvm::codegen::RegisterCodeGenFlags",     \
      "_ZN4llvm7codegen20RegisterCodeGenFlagsC1Ev")                                                \
    X(target_options, CG_TARGET_OPTIONS | CG_LLC_FLAGS,                                            \
      "llvm::codegen::InitTargetOptionsFromCodeGenFlags",                                          \
      "_ZN4llvm7codegen33InitTargetOptionsFromCodeGenFlagsERKNS_6TripleE")                         \
    X(make_stream, CG_WARM_PIPELINES | CG_LIBRARY_INFO | CG_NEW_PASS_MANAGER | CG_OPT_OUTPUT,      \
      "llvm::raw_fd_ostream::raw_fd_ostream",                                                      \
      "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE")                              \
    X(make_library_info, CG_LIBRARY_INFO, "llvm::TargetLibraryInfoImpl::TargetLibraryInfoImpl",    \
      "_ZN4llvm21TargetLibraryInfoImplC1ERKNS_6TripleENS_13VectorLibraryE",                        \
      "_ZN4llvm21TargetLibraryInfoImplC1ERKNS_6TripleE")                                           \
    X(add_passes, CG_WARM_PIPELINES | CG_LIBRARY_INFO, "llvm::TargetMachine::addPassesToEmitFile", \
      CG_ADD_PASSES("24CodeGenTargetMachineImpl"), CG_ADD_PASSES("17LLVMTargetMachine"))           \
    X(run_codegen, CG_NEW_PASS_MANAGER, "llvm::runCodeGenPipeline",                                \
      "_ZN4llvm18runCodeGenPipelineERNS_13TargetMachineERNS_6ModuleERNS_17raw_pwrite_streamEPS4_"  \
      "NS_15CodeGenFileTypeEbbNS_18IntrusiveRefCntPtrINS_3vfs10FileSystemEEE")                     \
    X(parse_options, CG_LLC_FLAGS, "llvm::cl::ParseCommandLineOptions",                            \
      CG_PARSE_OPTIONS("PNS_3vfs10FileSystemES2_"), CG_PARSE_OPTIONS("PNS_3vfs10FileSystemES2_b"), \
      CG_PARSE_OPTIONS("S2_b"))                                                                    \
    X(set_function_attributes, CG_LLC_FLAGS, "llvm::codegen::setFunctionAttributes",               \
      CG_SET_ATTRIBUTES("RNS_6ModuleENS_9StringRefES3_S3_"), CG_SET_ATTRIBUTES_OF_MODULE_LAST)     \
    X(write_bitcode, CG_OPT_OUTPUT, "llvm::WriteBitcodeToFile",                                    \
      CG_WRITE_BITCODE("PSt5arrayIjLm5EE"), CG_WRITE_BITCODE("PNSt3__15arrayIjLm5EEE"))            \
    X(copy_flags, CG_GROWN_FLAGS, "llvm::Instruction::copyIRFlags",                                \
      "_ZN4llvm11Instruction11copyIRFlagsEPKNS_5ValueEb")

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
