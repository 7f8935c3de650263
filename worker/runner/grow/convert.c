#include "worker/runner/grow/convert.h"

#include <stdlib.h>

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

static unsigned size_of(LLVMTypeRef type)
{
    return bits_of(type) * (shape_of(type).lanes ? shape_of(type).lanes : 1);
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
    if (!to.lanes)
        return convert_elements(value, type);
    LLVMValueRef none = llvm.GetPoison(type);
    LLVMValueRef first = llvm.BuildInsertElement(
        builder, none, convert_elements(value, element_of(type)), small_constant(32, 0), "");
    return llvm.BuildShuffleVector(builder, first, none,
                                   llvm.ConstNull(shaped(integer_type(32), to)), "");
}
