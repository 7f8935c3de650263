#include "worker/runner/grow/draft.h"

#include <string.h>

LLVMBuilderRef builder;
struct draft draft;

/* Holds the stand-ins for arguments. */
static LLVMBasicBlockRef antechamber;

LLVMBasicBlockRef draft_block(void)
{
    return llvm.AppendBasicBlockInContext(context, draft.function, "");
}

void draft_begin(void)
{
    LLVMTypeRef type = llvm.FunctionType(llvm.VoidTypeInContext(context), NULL, 0, false);
    draft = (struct draft){.function = llvm.AddFunction(grown, "draft", type)};
    antechamber = draft_block();
    llvm.PositionBuilderAtEnd(builder, draft_block());
}

static LLVMBasicBlockRef entry_block(void)
{
    return llvm.GetNextBasicBlock(antechamber);
}

LLVMValueRef draft_offer(LLVMValueRef value)
{
    bool is_value = value && kind_of(llvm.TypeOf(value)) != KIND_VOID;
    if (is_value && !llvm.IsConstant(value) && draft.value_count < DRAFT_VALUES_MAX)
        draft.values[draft.value_count++] = value;
    return value;
}

LLVMBuilderRef builder_at_start(LLVMBasicBlockRef block)
{
    LLVMBuilderRef early = new_builder();
    llvm.PositionBuilder(early, block, llvm.GetFirstInstruction(block));
    return early;
}

LLVMValueRef draft_input(LLVMTypeRef type)
{
    if (draft.input_count == DRAFT_INPUTS_MAX)
        return llvm.ConstNull(type);
    LLVMValueRef input = llvm.BuildFreeze(builder_at_start(antechamber), llvm.GetPoison(type), "");
    return draft.inputs[draft.input_count++] = input;
}

LLVMValueRef draft_address(void)
{
    LLVMTypeRef type = llvm.ArrayType(random_element(CLASS_INTEGER, true), 1U << below(9));
    if (percent(60))
        return llvm.BuildAlloca(builder_at_start(entry_block()), type, "");
    LLVMValueRef global = llvm.AddGlobal(grown, type, "global");
    llvm.SetThreadLocal(global, percent(10));
    if (percent(50))
        llvm.SetInitializer(global, llvm.ConstNull(type));
    return global;
}

LLVMValueRef draft_callee(LLVMTypeRef type)
{
    return llvm.AddFunction(grown, "callee", type);
}

unsigned random_convention(void)
{
    return percent(95) ? vocabulary.c_convention : any_of(&vocabulary.rare_conventions);
}

LLVMAttributeRef attribute_named(const char *name)
{
    return llvm.CreateEnumAttribute(context, llvm.GetEnumAttributeKindForName(name, strlen(name)),
                                    0);
}

/* Code generation would delete an unused result, and with it what was to be tried. */
static void store_if_unused(LLVMValueRef value, LLVMValueRef *sink)
{
    LLVMValueRef next = llvm.GetNextInstruction(value);
    if (!next || llvm.GetFirstUse(value) || class_of(llvm.TypeOf(value)) == CLASS_OTHER)
        return;
    while (llvm.IsAPHINode(next))
        next = llvm.GetNextInstruction(next);
    llvm.PositionBuilderBefore(builder, next);
    bool is_first = !*sink;
    *sink = is_first ? draft_input(pointer_type()) : *sink;
    llvm.SetVolatile(llvm.BuildStore(builder, value, *sink), !is_first);
}

static void add_attributes(LLVMValueRef function)
{
    static const char *const of_integers[] = {"zeroext", "signext", "inreg"};
    static const char *const strings[][2] = {
        {"frame-pointer", "all"},      {"denormal-fp-math", "preserve-sign"},
        {"no-nans-fp-math", "true"},   {"no-signed-zeros-fp-math", "true"},
        {"probe-stack", "inline-asm"}, {"stackrealign", ""}};
    const LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    if (percent(12)) {
        llvm.AddAttributeAtIndex(function, whole, attribute_named("optsize"));
        if (percent(50))
            llvm.AddAttributeAtIndex(function, whole, attribute_named("minsize"));
    }
    if (draft.is_strict)
        llvm.AddAttributeAtIndex(function, whole, attribute_named("strictfp"));
    if (percent(8)) {
        const char *const *pair = ONE_OF(strings);
        llvm.AddTargetDependentFunctionAttr(function, pair[0], pair[1]);
    }
    for (unsigned i = 0; i <= draft.input_count; i++) {
        LLVMTypeRef type = i ? llvm.TypeOf(llvm.GetParam(function, i - 1)) : draft.return_type;
        if (kind_of(type) == KIND_INTEGER && percent(8))
            llvm.AddAttributeAtIndex(function, i, attribute_named(ONE_OF(of_integers)));
    }
    llvm.SetFunctionCallConv(function, random_convention());
    if (draft.personality)
        llvm.SetPersonalityFn(function, draft.personality);
}

LLVMValueRef draft_finish(const char *name)
{
    LLVMValueRef sink = NULL;
    for (LLVMBasicBlockRef block = entry_block(); block; block = llvm.GetNextBasicBlock(block)) {
        for (LLVMValueRef at = llvm.GetFirstInstruction(block); at;
             at = llvm.GetNextInstruction(at))
            store_if_unused(at, &sink);
    }
    LLVMTypeRef types[DRAFT_INPUTS_MAX];
    unsigned used = 0;
    for (unsigned i = 0; i < draft.input_count; i++) {
        types[used] = llvm.TypeOf(draft.inputs[i]);
        draft.inputs[used] = draft.inputs[i];
        used += llvm.GetFirstUse(draft.inputs[i]) != NULL;
    }
    draft.input_count = used;
    draft.return_type = draft.return_type ? draft.return_type : llvm.VoidTypeInContext(context);
    LLVMValueRef function =
        llvm.AddFunction(grown, name, llvm.FunctionType(draft.return_type, types, used, false));
    for (unsigned i = 0; i < used; i++)
        llvm.ReplaceAllUsesWith(draft.inputs[i], llvm.GetParam(function, i));
    for (LLVMBasicBlockRef block; (block = entry_block());) {
        llvm.RemoveBasicBlockFromParent(block);
        llvm.AppendExistingBasicBlock(function, block);
    }
    llvm.DeleteFunction(draft.function);
    add_attributes(function);
    if (!llvm.VerifyFunction(function, LLVMReturnStatusAction))
        return function;
    llvm.DeleteFunction(function);
    return NULL;
}
