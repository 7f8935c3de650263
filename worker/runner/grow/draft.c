#include "worker/runner/grow/draft.h"

#include <stdlib.h>
#include <string.h>

/* --- The function --- */

LLVMBuilderRef builder;
struct draft draft;

/* Holds the stand-ins for arguments. */
static LLVMBasicBlockRef argument_block;

LLVMBasicBlockRef draft_block(void)
{
    return llvm.AppendBasicBlockInContext(context, draft.function, "");
}

void draft_begin(void)
{
    LLVMTypeRef type = llvm.FunctionType(llvm.VoidTypeInContext(context), NULL, 0, false);
    draft = (struct draft){.function = llvm.AddFunction(grown, "draft", type)};
    argument_block = draft_block();
    llvm.PositionBuilderAtEnd(builder, draft_block());
}

static LLVMBasicBlockRef entry_block(void)
{
    return llvm.GetNextBasicBlock(argument_block);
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
    LLVMValueRef input =
        llvm.BuildFreeze(builder_at_start(argument_block), llvm.GetPoison(type), "");
    return draft.inputs[draft.input_count++] = input;
}

/* Of a new variable, on the stack or global. */
static LLVMValueRef draft_address(void)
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

/* --- From a value of any type to one of any other, so that every operand fits --- */

static LLVMValueRef cast(opcode_t opcode, LLVMValueRef value, LLVMTypeRef type)
{
    return llvm.BuildCast(builder, vocabulary.opcodes[opcode], value, type, "");
}

/* The type through which FROM becomes TO if no one cast does it, or NULL. */
static LLVMTypeRef element_between(LLVMTypeRef from, LLVMTypeRef to)
{
    if (class_of(from) == CLASS_INTEGER || class_of(to) == CLASS_INTEGER)
        return NULL;
    if (class_of(from) == CLASS_POINTER || class_of(to) == CLASS_POINTER)
        return integer_type(64);
    bool are_unordered = bits_of(from) == bits_of(to) || (bits_of(from) > 64 && bits_of(to) > 64);
    return are_unordered ? llvm.FloatTypeInContext(context) : NULL;
}

static LLVMValueRef cast_elements(LLVMValueRef value, LLVMTypeRef type)
{
    /* From a class to a class: signed or widening, then unsigned, then narrowing. */
    static const opcode_t opcodes[][CLASS_OTHER][3] = {
        [CLASS_INTEGER] = {{OP_SEXT, OP_ZEXT, OP_TRUNC},
                           {OP_SITOFP, OP_UITOFP},
                           {OP_INTTOPTR, OP_INTTOPTR}},
        [CLASS_FLOAT] = {{OP_FPTOSI, OP_FPTOUI}, {OP_FPEXT, OP_FPEXT, OP_FPTRUNC}},
        [CLASS_POINTER] = {{OP_PTRTOINT, OP_PTRTOINT}}};
    LLVMTypeRef old = llvm.TypeOf(value);
    bool narrows = class_of(old) == class_of(type) && bits_of(type) < bits_of(old);
    return cast(opcodes[class_of(old)][class_of(type)][narrows ? 2 : below(2)], value, type);
}

/* VALUE has the shape of TYPE. */
static LLVMValueRef convert_elements(LLVMValueRef value, LLVMTypeRef type)
{
    if (llvm.TypeOf(value) == type)
        return value;
    LLVMTypeRef between = element_between(llvm.TypeOf(value), type);
    return cast_elements(between ? cast_elements(value, shaped(between, shape_of(type))) : value,
                         type);
}

/* Takes a slice of a fixed vector, or pads it. */
static LLVMValueRef resize(LLVMValueRef vector, unsigned lanes)
{
    LLVMTypeRef type = llvm.TypeOf(vector);
    unsigned old = shape_of(type).lanes;
    unsigned first = below(old / lanes) * lanes;
    LLVMValueRef *mask = calloc(lanes, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < lanes; i++)
        mask[i] = small_constant(32, (first + i) % (2 * old));
    LLVMValueRef padding = lanes > old && percent(60) ? draft_input(type) : llvm.GetPoison(type);
    return llvm.BuildShuffleVector(builder, vector, padding, llvm.ConstVector(mask, lanes), "");
}

LLVMValueRef convert(LLVMValueRef value, LLVMTypeRef type)
{
    LLVMTypeRef old = llvm.TypeOf(value);
    shape_t from = shape_of(old);
    shape_t to = shape_of(type);
    if (old == type)
        return value;
    if (class_of(old) == CLASS_OTHER || class_of(type) == CLASS_OTHER)
        return draft_input(type);
    if (size_of(old) && size_of(old) == size_of(type) && from.is_scalable == to.is_scalable &&
        percent(from.lanes == to.lanes ? 50 : 90))
        return cast(OP_BITCAST, value, type);
    if (from.lanes == to.lanes && from.is_scalable == to.is_scalable)
        return convert_elements(value, type);
    if (from.lanes && to.lanes && !from.is_scalable && !to.is_scalable)
        return convert_elements(resize(value, to.lanes), type);
    if (from.lanes)
        value = llvm.BuildExtractElement(builder, value, small_constant(32, below(from.lanes)), "");
    value = convert_elements(value, element_of(type));
    return to.lanes ? build_splat(builder, value, type) : value;
}

/* --- Choosing types and values --- */

/* Recent values are likelier, so that operations form chains. */
static LLVMValueRef recent_value(void)
{
    unsigned back = percent(65) ? 0 : below(draft.value_count);
    return draft.value_count ? draft.values[draft.value_count - 1 - back] : NULL;
}

LLVMTypeRef draft_type(void)
{
    LLVMValueRef recent = recent_value();
    LLVMTypeRef type = recent ? llvm.TypeOf(recent) : NULL;
    if (!type || class_of(type) == CLASS_OTHER || percent(5))
        return sensible(random_element(CLASS_OTHER, false), random_shape());
    if (percent(class_of(type) == CLASS_POINTER ? 30 : 75))
        return type;
    if (percent(70))
        return sensible(random_element(CLASS_OTHER, false), shape_of(type));
    return sensible(element_of(type), random_shape());
}

static LLVMValueRef earlier_value(LLVMTypeRef type)
{
    unsigned first = below(draft.input_count);
    for (unsigned i = draft.value_count; i-- > 0;) {
        if (llvm.TypeOf(draft.values[i]) == type &&
            percent(llvm.GetFirstUse(draft.values[i]) ? 35 : 90))
            return draft.values[i];
    }
    for (unsigned i = first; i < draft.input_count; i++) {
        if (llvm.TypeOf(draft.inputs[i]) == type && percent(25))
            return draft.inputs[i];
    }
    return NULL;
}

LLVMValueRef draft_variable(LLVMTypeRef type)
{
    LLVMValueRef value = earlier_value(type);
    if (value)
        return value;
    value = recent_value();
    if (value && !llvm.GetFirstUse(value) && percent(50))
        return convert(value, type);
    bool holds_address = type == integer_type(32) || type == integer_type(64);
    if (percent(type == pointer_type() ? 35 : holds_address ? 15 : 1))
        return convert(draft_address(), type);
    if (class_of(type) != CLASS_OTHER && percent(15))
        return llvm.BuildLoad2(builder, type,
                               percent(30) ? draft_address() : draft_input(pointer_type()), "");
    return draft_input(type);
}

LLVMValueRef draft_value(LLVMTypeRef type)
{
    return class_of(type) < CLASS_POINTER && percent(35) ? boundary_constant(type)
                                                         : draft_variable(type);
}

void draft_return(LLVMValueRef value)
{
    if (!draft.return_type)
        draft.return_type = value ? llvm.TypeOf(value) : llvm.VoidTypeInContext(context);
    if (kind_of(draft.return_type) == KIND_VOID)
        llvm.BuildRetVoid(builder);
    else
        llvm.BuildRet(builder,
                      value ? convert(value, draft.return_type) : draft_value(draft.return_type));
}

/* --- Following a parent's instruction --- */

LLVMValueRef copy_find(const copy_t *copy, LLVMValueRef original)
{
    for (unsigned i = copy->pair_count; i-- > 0;) {
        if (copy->pairs[i].original == original)
            return copy->pairs[i].copy;
    }
    return NULL;
}

void copy_remember(copy_t *copy, LLVMValueRef original, LLVMValueRef value)
{
    if (copy->pair_count < DRAFT_VALUES_MAX) {
        copy->pairs[copy->pair_count].original = original;
        copy->pairs[copy->pair_count++].copy = value;
    }
}

LLVMValueRef copy_value(copy_t *copy, LLVMValueRef original, LLVMTypeRef type)
{
    LLVMValueRef value =
        llvm.IsConstant(original) ? constant_like(original, type) : copy_find(copy, original);
    if (value)
        return convert(value, type);
    /* What comes from outside the copied code is an argument, or the result of other code. That
     * code may not dominate the next use, so only an argument is remembered. */
    if (llvm.IsConstant(original) || (draft.value_count && !copy->pair_count))
        return draft_variable(type);
    value = draft_input(type);
    copy_remember(copy, original, value);
    return value;
}

bool step_follows(const step_t *step)
{
    return step->model && opcode_of(step->model) == step->opcode &&
           !percent(step->copy->change_percent);
}

LLVMValueRef step_original(const step_t *step, unsigned index)
{
    if (!step->model)
        return NULL;
    unsigned count = llvm.IsACallInst(step->model) ? llvm.GetNumArgOperands(step->model)
                                                   : (unsigned)llvm.GetNumOperands(step->model);
    LLVMValueRef original = index < count ? llvm.GetOperand(step->model, index) : NULL;
    return original && retype(&step->copy->retyping, llvm.TypeOf(original)) ? original : NULL;
}

LLVMTypeRef step_operand_type(const step_t *step, unsigned index)
{
    LLVMValueRef original = step_original(step, index);
    LLVMTypeRef type = original ? retype(&step->copy->retyping, llvm.TypeOf(original)) : NULL;
    return type && class_of(type) != CLASS_OTHER ? type : draft_type();
}

LLVMValueRef step_operand(const step_t *step, unsigned index, LLVMTypeRef type)
{
    LLVMValueRef original = step_original(step, index);
    if (original && !percent(step->copy->change_percent))
        return copy_value(step->copy, original, type);
    if (original && llvm.IsConstant(original) && class_of(type) < CLASS_POINTER)
        return boundary_constant(type);
    /* An operation on constants alone is folded before it reaches the module. */
    return index || percent(10) ? draft_value(type) : draft_variable(type);
}
