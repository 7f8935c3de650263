/* building.h - the functions of LLVM's C API with which a runner grows modules, without their
 * prefix "LLVM". A library that lacks one still compiles. */
#pragma once

// clang-format off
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
