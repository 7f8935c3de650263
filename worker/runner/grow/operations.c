#include "worker/runner/grow/operations.h"

#include <stdio.h>
#include <stdlib.h>

#include "worker/runner/grow/intrinsics.h"
#include "worker/runner/grow/parents.h"

enum {
    ARGUMENTS_MAX = 10
};

/* The C API of older releases sets few flags, so they are copied from these. Each LLVM takes those
 * that it can parse. */
static const char *const flagged[] = {
    "add nsw i8 %i, %i",
    "add nuw i8 %i, %i",
    "add nuw nsw i8 %i, %i",
    "udiv exact i8 %i, %i",
    "or disjoint i8 %i, %i",
    "zext nneg i8 %i to i9",
    "trunc nuw i8 %i to i1",
    "trunc nsw i8 %i to i1",
    "icmp samesign eq i8 %i, %i",
    "fadd fast float %f, %f",
    "fadd fast float %f, %f",
    "fadd nnan float %f, %f",
    "fadd nnan ninf nsz float %f, %f",
    "fadd reassoc contract float %f, %f",
    "fadd afn arcp float %f, %f",
};
static LLVMValueRef donors[COUNT_OF(flagged)];

void operations_init(void)
{
    for (unsigned i = 0; i < COUNT_OF(flagged); i++) {
        char *text;
        int size = asprintf(&text, "define void @f(i8 %%i, float %%f) {\n%%r = %s\nret void\n}",
                            flagged[i]);
        LLVMModuleRef module = size > 0 ? parse_part((string_ref_t){text, (size_t)size}) : NULL;
        donors[i] =
            module
                ? llvm.GetFirstInstruction(llvm.GetFirstBasicBlock(llvm.GetFirstFunction(module)))
                : NULL;
    }
}

static LLVMValueRef build_binary(const step_t *step, class_t class)
{
    LLVMTypeRef type = as_class(step->type, class);
    LLVMValueRef left = step_operand(step, 0, type);
    return llvm.BuildBinOp(builder, step->opcode, left, step_operand(step, 1, type), "");
}

static LLVMValueRef build_arithmetic(const step_t *step)
{
    return build_binary(step, CLASS_INTEGER);
}

static LLVMValueRef build_float(const step_t *step)
{
    if (step->opcode != LLVMFNeg)
        return build_binary(step, CLASS_FLOAT);
    return llvm.BuildFNeg(builder, step_operand(step, 0, as_class(step->type, CLASS_FLOAT)), "");
}

static LLVMValueRef build_comparison(const step_t *step)
{
    LLVMTypeRef type = step_operand_type(step, 0);
    LLVMValueRef left = step_operand(step, 0, type);
    LLVMValueRef right = step_operand(step, 1, type);
    bool follows =
        step_follows(step) && (step->opcode == LLVMFCmp) == (class_of(type) == CLASS_FLOAT);
    if (class_of(type) == CLASS_FLOAT)
        return llvm.BuildFCmp(builder,
                              follows ? llvm.GetFCmpPredicate(step->model)
                                      : below(LLVMRealPredicateTrue + 1),
                              left, right, "");
    return llvm.BuildICmp(builder,
                          follows ? llvm.GetICmpPredicate(step->model)
                                  : LLVMIntEQ + below(LLVMIntSLE - LLVMIntEQ + 1),
                          left, right, "");
}

static LLVMValueRef build_select(const step_t *step)
{
    bool is_by_lane = step_follows(step) ? shape_of(step_operand_type(step, 0)).lanes : percent(80);
    LLVMValueRef yes = step_operand(step, 1, step->type);
    LLVMValueRef no = step_operand(step, 2, step->type);
    LLVMTypeRef type = shaped(integer_type(1), is_by_lane ? shape_of(step->type) : (shape_t){0});
    LLVMValueRef condition = !step->model && percent(70) ? convert(build_comparison(step), type)
                                                         : step_operand(step, 0, type);
    return llvm.BuildSelect(builder, condition, yes, no, "");
}

/* The same bits, divided in another way. */
static LLVMTypeRef regrouped(LLVMTypeRef type)
{
    shape_t shape = shape_of(type);
    unsigned size = bits_of(type) * (shape.lanes ? shape.lanes : 1);
    LLVMTypeRef element = random_element(percent(70) ? CLASS_INTEGER : CLASS_FLOAT, false);
    if (!size || (size > 512 && size % bits_of(element)))
        return type;
    if (size % bits_of(element) || (size <= 128 && percent(25)))
        return shape.is_scalable ? type : integer_type(size);
    return sensible(element, (shape_t){size / bits_of(element), shape.is_scalable});
}

static bool can_cast(LLVMOpcode opcode, LLVMTypeRef from, LLVMTypeRef to)
{
    if (shaped(element_of(from), shape_of(to)) != from)
        return false;
    if (opcode == LLVMZExt || opcode == LLVMSExt)
        return class_of(from) == CLASS_INTEGER && class_of(to) == CLASS_INTEGER &&
               bits_of(from) < bits_of(to);
    if (opcode == LLVMUIToFP || opcode == LLVMSIToFP)
        return class_of(from) == CLASS_INTEGER && class_of(to) == CLASS_FLOAT;
    return (opcode == LLVMFPToUI || opcode == LLVMFPToSI) && class_of(from) == CLASS_FLOAT &&
           class_of(to) == CLASS_INTEGER;
}

/* The types decide the opcode, but for its sign. */
static LLVMValueRef build_cast(const step_t *step)
{
    LLVMTypeRef from = step_operand_type(step, 0);
    LLVMValueRef value = step_operand(step, 0, from);
    LLVMTypeRef to = step->type;
    if (!step->model || from == to)
        to = step->opcode == LLVMBitCast
                 ? regrouped(from)
                 : sensible(random_element(CLASS_OTHER, false), shape_of(from));
    return can_cast(step->opcode, from, to) ? llvm.BuildCast(builder, step->opcode, value, to, "")
                                            : convert(value, to);
}

static LLVMValueRef build_freeze(const step_t *step)
{
    return llvm.BuildFreeze(builder, step_operand(step, 0, step->type), "");
}

static LLVMTypeRef as_vector(LLVMTypeRef type)
{
    while (!shape_of(type).lanes)
        type = sensible(type, random_shape());
    return type;
}

static LLVMValueRef lane_of(const step_t *step, unsigned index, LLVMTypeRef vector)
{
    LLVMValueRef original = step_follows(step) ? step_original(step, index) : NULL;
    unsigned lanes = shape_of(vector).lanes;
    if (original && llvm.IsAConstantInt(original) && bits_of(llvm.TypeOf(original)) <= 64)
        return small_constant(32, llvm.ConstIntGetZExtValue(original) % lanes);
    if (original || percent(25))
        return step_operand(step, index, random_element(CLASS_INTEGER, percent(90)));
    return small_constant(32, below(lanes));
}

static LLVMValueRef build_extract_element(const step_t *step)
{
    LLVMTypeRef type = as_vector(step_operand_type(step, 0));
    LLVMValueRef vector = step_operand(step, 0, type);
    return llvm.BuildExtractElement(builder, vector, lane_of(step, 1, type), "");
}

static LLVMValueRef build_insert_element(const step_t *step)
{
    LLVMTypeRef type = as_vector(step->type);
    LLVMValueRef vector = step_operand(step, 0, type);
    LLVMValueRef element = step_operand(step, 1, element_of(type));
    return llvm.BuildInsertElement(builder, vector, element, lane_of(step, 2, type), "");
}

static LLVMValueRef mask_like(LLVMValueRef model, unsigned lanes, unsigned source_lanes)
{
    unsigned old_lanes = llvm.GetNumMaskElements(model);
    unsigned old_source = shape_of(llvm.TypeOf(llvm.GetOperand(model, 0))).lanes;
    LLVMValueRef *mask = calloc(lanes, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < lanes; i++) {
        int old = llvm.GetMaskValue(model, i % old_lanes);
        unsigned lane =
            (unsigned)old / old_source * source_lanes + (unsigned)old % old_source % source_lanes;
        mask[i] = old < 0 ? llvm.GetPoison(integer_type(32)) : small_constant(32, lane);
    }
    return llvm.ConstVector(mask, lanes);
}

static LLVMValueRef build_shuffle(const step_t *step)
{
    LLVMTypeRef type = as_vector(step_operand_type(step, 0));
    shape_t source = shape_of(type);
    LLVMValueRef left = step_operand(step, 0, type);
    LLVMValueRef right = step_operand(step, 1, type);
    unsigned lanes = shape_of(step->type).lanes;
    if (!lanes || (!step->model && percent(35)))
        lanes = shape_of(as_vector(element_of(type))).lanes;
    LLVMValueRef mask = source.is_scalable   ? llvm.ConstNull(shaped(integer_type(32), source))
                        : step_follows(step) ? mask_like(step->model, lanes, source.lanes)
                                             : random_mask(lanes, source.lanes);
    return llvm.BuildShuffleVector(builder, left, right, mask, "");
}

static LLVMValueRef build_member_operation(const step_t *step)
{
    LLVMValueRef original = step_follows(step) ? step_original(step, 0) : NULL;
    LLVMTypeRef members[] = {step->type,
                             shaped(random_element(CLASS_OTHER, true), shape_of(step->type))};
    LLVMTypeRef type = original ? retype(&step->copy->retyping, llvm.TypeOf(original))
                                : llvm.StructTypeInContext(context, members, 2, false);
    unsigned index = original ? *llvm.GetIndices(step->model) : 0;
    LLVMValueRef whole = step_operand(step, 0, type);
    if (step->opcode == LLVMExtractValue)
        return llvm.BuildExtractValue(builder, whole, index, "");
    LLVMTypeRef member = llvm.GetTypeKind(type) == LLVMArrayTypeKind
                             ? llvm.GetElementType(type)
                             : llvm.StructGetTypeAtIndex(type, index);
    return llvm.BuildInsertValue(builder, whole, step_operand(step, 1, member), index, "");
}

static LLVMValueRef build_call(const step_t *step)
{
    bool follows = step->model && llvm.IsACallInst(step->model);
    if (follows && intrinsic_of(step->model))
        return build_intrinsic(step, step->model);
    LLVMValueRef example = follows || percent(12) ? NULL : random_intrinsic_call();
    if (example)
        return build_intrinsic(step, example);
    unsigned count =
        follows ? llvm.GetNumArgOperands(step->model) : below(percent(85) ? 4 : ARGUMENTS_MAX);
    count = count < ARGUMENTS_MAX ? count : ARGUMENTS_MAX;
    LLVMTypeRef types[ARGUMENTS_MAX];
    LLVMValueRef arguments[ARGUMENTS_MAX];
    for (unsigned i = 0; i < count; i++) {
        types[i] = step_operand_type(step, i);
        arguments[i] = step_operand(step, i, types[i]);
    }
    bool is_variadic = count && percent(10);
    bool is_void =
        follows ? llvm.GetTypeKind(llvm.TypeOf(step->model)) == LLVMVoidTypeKind : percent(20);
    LLVMTypeRef type = llvm.FunctionType(is_void ? llvm.VoidTypeInContext(context) : step->type,
                                         types, is_variadic ? 1 : count, is_variadic);
    LLVMValueRef callee = percent(10) ? draft_input(pointer_type()) : draft_callee(type);
    LLVMValueRef call = llvm.BuildCall2(builder, type, callee, arguments, count, "");
    LLVMCallConv convention = is_variadic ? LLVMCCallConv : random_convention();
    llvm.SetInstructionCallConv(call, convention);
    if (llvm.IsAFunction(callee))
        llvm.SetFunctionCallConv(callee, convention);
    llvm.SetTailCall(call, percent(30));
    return call;
}

static const struct operation {
    LLVMOpcode opcode;
    unsigned weight;
    LLVMValueRef (*build)(const step_t *step);
} operations[] = {
    {LLVMAdd, 4, build_arithmetic},
    {LLVMSub, 4, build_arithmetic},
    {LLVMMul, 4, build_arithmetic},
    {LLVMUDiv, 3, build_arithmetic},
    {LLVMSDiv, 3, build_arithmetic},
    {LLVMURem, 3, build_arithmetic},
    {LLVMSRem, 3, build_arithmetic},
    {LLVMShl, 4, build_arithmetic},
    {LLVMLShr, 4, build_arithmetic},
    {LLVMAShr, 4, build_arithmetic},
    {LLVMAnd, 4, build_arithmetic},
    {LLVMOr, 4, build_arithmetic},
    {LLVMXor, 4, build_arithmetic},
    {LLVMFNeg, 2, build_float},
    {LLVMFAdd, 2, build_float},
    {LLVMFSub, 2, build_float},
    {LLVMFMul, 2, build_float},
    {LLVMFDiv, 2, build_float},
    {LLVMFRem, 1, build_float},
    {LLVMICmp, 6, build_comparison},
    {LLVMFCmp, 3, build_comparison},
    {LLVMSelect, 9, build_select},
    {LLVMTrunc, 2, build_cast},
    {LLVMZExt, 3, build_cast},
    {LLVMSExt, 3, build_cast},
    {LLVMFPToUI, 1, build_cast},
    {LLVMFPToSI, 1, build_cast},
    {LLVMUIToFP, 1, build_cast},
    {LLVMSIToFP, 1, build_cast},
    {LLVMFPTrunc, 1, build_cast},
    {LLVMFPExt, 1, build_cast},
    {LLVMPtrToInt, 1, build_cast},
    {LLVMIntToPtr, 1, build_cast},
    {LLVMBitCast, 9, build_cast},
    {LLVMFreeze, 2, build_freeze},
    {LLVMExtractElement, 5, build_extract_element},
    {LLVMInsertElement, 5, build_insert_element},
    {LLVMShuffleVector, 9, build_shuffle},
    {LLVMExtractValue, 1, build_member_operation},
    {LLVMInsertValue, 1, build_member_operation},
    {LLVMCall, 24, build_call},
    {LLVMLoad, 4, build_memory_operation},
    {LLVMStore, 4, build_memory_operation},
    {LLVMAlloca, 1, build_memory_operation},
    {LLVMGetElementPtr, 3, build_memory_operation},
    {LLVMAtomicRMW, 4, build_memory_operation},
    {LLVMAtomicCmpXchg, 1, build_memory_operation},
    {LLVMFence, 1, build_memory_operation},
    {LLVMVAArg, 1, build_memory_operation},
};

static const struct operation *operation_of(LLVMOpcode opcode)
{
    for (unsigned i = 0; i < COUNT_OF(operations); i++) {
        if (operations[i].opcode == opcode)
            return &operations[i];
    }
    return NULL;
}

LLVMOpcode random_opcode(void)
{
    LLVMOpcode chosen = LLVMAdd;
    for (unsigned i = 0, total = 0; i < COUNT_OF(operations); i++) {
        total += operations[i].weight;
        if (below(total) < operations[i].weight)
            chosen = operations[i].opcode;
    }
    return chosen;
}

LLVMOpcode related_opcode(LLVMOpcode opcode)
{
    const struct operation *old = operation_of(opcode);
    for (;;) {
        const struct operation *other = &ONE_OF(operations);
        if (!old || other->build == old->build)
            return other->opcode;
    }
}

LLVMValueRef build_operation(const step_t *step)
{
    const struct operation *operation = operation_of(step->opcode);
    LLVMValueRef result = operation ? operation->build(step) : NULL;
    if (!result || !llvm.IsAInstruction(result) || llvm.GetFirstUse(result))
        return result;
    /* An instruction takes only the flags that it can have. */
    bool follows = step_follows(step) && llvm.GetInstructionOpcode(result) == step->opcode;
    LLVMValueRef donor = follows ? step->model : percent(60) ? ONE_OF(donors) : NULL;
    if (donor)
        llvm.copy_flags(result, donor, true);
    return result;
}
