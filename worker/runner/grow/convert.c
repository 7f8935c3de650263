#include "worker/runner/grow/convert.h"

#include <stdlib.h>

static LLVMValueRef cast(LLVMOpcode opcode, LLVMValueRef value, LLVMTypeRef type)
{
    return llvm.BuildCast(builder, opcode, value, type, "");
}

/* VALUE has the shape of TYPE. */
static LLVMValueRef convert_elements(LLVMValueRef value, LLVMTypeRef type)
{
    LLVMTypeRef old = llvm.TypeOf(value);
    class_t from = class_of(old);
    class_t to = class_of(type);
    bool is_signed = percent(50);
    if (old == type)
        return value;
    if (from == CLASS_INTEGER && to == CLASS_INTEGER)
        return cast(bits_of(type) < bits_of(old) ? LLVMTrunc
                    : is_signed                  ? LLVMSExt
                                                 : LLVMZExt,
                    value, type);
    if (from == CLASS_INTEGER)
        return cast(to == CLASS_POINTER ? LLVMIntToPtr
                    : is_signed         ? LLVMSIToFP
                                        : LLVMUIToFP,
                    value, type);
    if (to == CLASS_INTEGER)
        return cast(from == CLASS_POINTER ? LLVMPtrToInt
                    : is_signed           ? LLVMFPToSI
                                          : LLVMFPToUI,
                    value, type);
    if (from != to || from == CLASS_POINTER)
        return convert_elements(convert_elements(value, shaped(integer_type(64), shape_of(type))),
                                type);
    /* Formats of one size, and those of different machines, meet in float. */
    if (bits_of(old) == bits_of(type) || (bits_of(old) > 64 && bits_of(type) > 64))
        return convert_elements(
            convert_elements(value, shaped(llvm.FloatTypeInContext(context), shape_of(type))),
            type);
    return cast(bits_of(type) < bits_of(old) ? LLVMFPTrunc : LLVMFPExt, value, type);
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
    LLVMValueRef padding = lanes > old && percent(60) ? draft_value(type) : llvm.GetPoison(type);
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
        return cast(LLVMBitCast, value, type);
    if (from.lanes == to.lanes && from.is_scalable == to.is_scalable)
        return convert_elements(value, type);
    if (from.lanes && to.lanes && !from.is_scalable && !to.is_scalable)
        return convert_elements(resize(value, to.lanes), type);
    if (from.lanes)
        return convert(
            llvm.BuildExtractElement(builder, value, small_constant(32, below(from.lanes)), ""),
            type);
    LLVMValueRef none = llvm.GetPoison(type);
    LLVMValueRef first = llvm.BuildInsertElement(
        builder, none, convert_elements(value, element_of(type)), small_constant(32, 0), "");
    return llvm.BuildShuffleVector(builder, first, none,
                                   llvm.ConstNull(shaped(integer_type(32), to)), "");
}
