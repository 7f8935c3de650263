/* building.h - the functions of LLVM with which a runner grows modules; see functions.h.
 * A library that lacks one still compiles. */
#pragma once

/* Of the C API, without their prefix "LLVM". */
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
    X(BuildStore) X(BuildSwitch) X(BuildUnreachable) X(BuildVAArg) X(ConstInsertElement) \
    X(ConstIntGetSExtValue) X(ConstIntGetZExtValue) X(ConstIntOfArbitraryPrecision) \
    X(ConstNull) X(ConstReal) X(ConstRealGetDouble) X(ConstShuffleVector) X(ConstVector) \
    X(CountIncoming) X(CountParamTypes) X(CountStructElementTypes) X(CreateBuilderInContext) \
    X(CreateEnumAttribute) X(DeleteFunction) X(DeleteGlobal) X(DoubleTypeInContext) \
    X(FP128TypeInContext) X(FloatTypeInContext) X(FunctionType) X(GetAggregateElement) \
    X(GetAlignment) X(GetAllocatedType) X(GetArrayLength) X(GetCalledFunctionType) \
    X(GetCalledValue) X(GetElementType) X(GetEnumAttributeAtIndex) \
    X(GetEnumAttributeKindForName) X(GetFCmpPredicate) X(GetFirstBasicBlock) X(GetFirstGlobal) \
    X(GetFirstInstruction) X(GetFirstUse) X(GetFunctionCallConv) X(GetICmpPredicate) \
    X(GetIncomingBlock) X(GetIncomingValue) X(GetIndices) X(GetInsertBlock) \
    X(GetInstructionOpcode) X(GetInstructionParent) X(GetIntTypeWidth) \
    X(GetIntrinsicDeclaration) X(GetIntrinsicID) X(GetMaskValue) X(GetNamedFunction) \
    X(GetNextBasicBlock) X(GetNextGlobal) X(GetNextInstruction) X(GetNumArgOperands) \
    X(GetNumMaskElements) X(GetNumOperands) X(GetNumSuccessors) X(GetOperand) X(GetOrdering) \
    X(GetParam) X(GetParamTypes) X(GetPoison) X(GetReturnType) X(GetStructElementTypes) \
    X(GetSuccessor) X(GetTypeKind) X(GetUndef) X(GetValueKind) X(GetVectorSize) X(GetVolatile) \
    X(GlobalGetValueType) X(HalfTypeInContext) X(IntTypeInContext) X(IntrinsicGetType) \
    X(IntrinsicIsOverloaded) X(IsACallInst) X(IsAConstantInt) X(IsAFunction) X(IsAInlineAsm) \
    X(IsAInstruction) X(IsAMDString) X(IsAPHINode) X(IsATerminatorInst) X(IsConstant) \
    X(IsFunctionVarArg) X(IsNull) X(IsPoison) X(IsUndef) X(LookupIntrinsicID) \
    X(MDStringInContext2) X(MetadataAsValue) X(ModuleCreateWithNameInContext) \
    X(PPCFP128TypeInContext) X(PointerTypeInContext) X(PositionBuilder) X(PositionBuilderAtEnd) \
    X(PositionBuilderBefore) X(RemoveBasicBlockFromParent) X(ReplaceAllUsesWith) \
    X(ScalableVectorType) X(SetAlignment) X(SetCleanup) X(SetComdat) X(SetFunctionCallConv) \
    X(SetInitializer) X(SetInstructionCallConv) X(SetLinkage) X(SetModuleInlineAsm2) \
    X(SetOrdering) X(SetPersonalityFn) X(SetTailCall) X(SetThreadLocal) X(SetValueName2) \
    X(SetVolatile) X(SetWeak) X(StripModuleDebugInfo) X(StructGetTypeAtIndex) \
    X(StructTypeInContext) X(TypeOf) X(ValueAsBasicBlock) X(VectorType) X(VerifyFunction) \
    X(VoidTypeInContext) X(X86FP80TypeInContext)
// clang-format on

#define CG_BUILDING_OTHER_FUNCTIONS(X)                                                             \
    X(copy_flags, 0, "llvm::Instruction::copyIRFlags",                                             \
      "_ZN4llvm11Instruction11copyIRFlagsEPKNS_5ValueEb", NULL)                                    \
    X(forget_dead_users, 0, "llvm::Constant::removeDeadConstantUsers",                             \
      "_ZNK4llvm8Constant23removeDeadConstantUsersEv", NULL)                                       \
    X(intrinsic_name, 0, "llvm::Intrinsic::getBaseName", "_ZN4llvm9Intrinsic11getBaseNameEj",      \
      NULL)                                                                                        \
    X(is_target_intrinsic, 0, "llvm::Intrinsic::isTargetIntrinsic",                                \
      "_ZN4llvm9Intrinsic17isTargetIntrinsicEj", "_ZN4llvm8Function17isTargetIntrinsicEj")
