#include "worker/runner/grow/constants.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    WORDS_MAX = 8
};

LLVMValueRef small_constant(unsigned bits, uint64_t number)
{
    uint64_t words[] = {number};
    return llvm.ConstIntOfArbitraryPrecision(integer_type(bits), 1, words);
}

/* 2^POWER + OFFSET, or with a negative POWER just OFFSET. It wraps around. */
static LLVMValueRef near_power(LLVMTypeRef type, int power, int64_t offset)
{
    uint64_t words[WORDS_MAX];
    bool carries = false;
    for (int i = 0; i < WORDS_MAX; i++) {
        uint64_t word = i ? (uint64_t) - (offset < 0) : (uint64_t)offset;
        uint64_t bit = power >= 0 && power / 64 == i ? 1ULL << power % 64 : 0;
        words[i] = word + bit + carries;
        carries = words[i] < word;
    }
    return llvm.ConstIntOfArbitraryPrecision(type, WORDS_MAX, words);
}

static LLVMValueRef boundary_integer(LLVMTypeRef type)
{
    int bits = (int)bits_of(type);
    const int64_t small[] = {0, 1, 1, -1, -1, -1, 2, -2, 3, 7, 8, bits - 1, bits, bits / 2};
    if (percent(55))
        return near_power(type, -1, ONE_OF(small));
    if (percent(25))
        return near_power(type, -1, (int64_t)random_bits() >> below(64));
    return near_power(type, percent(45) ? bits - 1 : (int)below((unsigned)bits), (int)below(3) - 1);
}

static LLVMValueRef boundary_scalar(LLVMTypeRef type)
{
    static const double floats[] = {0.0,          -0.0,    1.0,      -1.0,      2.0,
                                    0.5,          0.25,    3.0,      10.0,      1.0 / 3,
                                    255.0,        65504.0, 0x1p31,   0x1p63,    FLT_MAX,
                                    FLT_TRUE_MIN, DBL_MAX, INFINITY, -INFINITY, NAN};
    if (class_of(type) == CLASS_INTEGER)
        return boundary_integer(type);
    return class_of(type) == CLASS_FLOAT ? llvm.ConstReal(type, ONE_OF(floats))
                                         : llvm.ConstNull(type);
}

/* A builder folds these to a constant. */
static LLVMValueRef splat(LLVMValueRef scalar, LLVMTypeRef type)
{
    LLVMBuilderRef folder = new_builder();
    LLVMValueRef none = llvm.GetPoison(type);
    LLVMValueRef first = llvm.BuildInsertElement(folder, none, scalar, small_constant(32, 0), "");
    return llvm.BuildShuffleVector(folder, first, none,
                                   llvm.ConstNull(shaped(integer_type(32), shape_of(type))), "");
}

LLVMValueRef boundary_constant(LLVMTypeRef type)
{
    shape_t shape = shape_of(type);
    if (percent(4))
        return percent(50) ? llvm.GetPoison(type) : llvm.GetUndef(type);
    if (!shape.lanes)
        return boundary_scalar(type);
    LLVMTypeRef element = element_of(type);
    LLVMValueRef usual = boundary_scalar(element);
    if (shape.is_scalable || percent(55))
        return splat(usual, type);
    LLVMValueRef *lanes = calloc(shape.lanes, sizeof(LLVMValueRef));
    unsigned variety = percent(50) ? 100 : 25;
    for (unsigned i = 0; i < shape.lanes; i++)
        lanes[i] = !percent(variety) ? usual
                   : percent(15)     ? llvm.GetPoison(element)
                                     : boundary_scalar(element);
    return llvm.ConstVector(lanes, shape.lanes);
}

/* Shift amounts and extreme values stay what they are for the new width. */
static LLVMValueRef integer_like(LLVMValueRef constant, LLVMTypeRef type)
{
    int64_t old_bits = bits_of(llvm.TypeOf(constant));
    int bits = (int)bits_of(type);
    if (old_bits > 64)
        return boundary_integer(type);
    int64_t number = llvm.ConstIntGetSExtValue(constant);
    int64_t greatest = (int64_t)((1ULL << (old_bits - 1)) - 1);
    if (old_bits >= 8 && (number == greatest || number == -greatest - 1))
        return near_power(type, bits - 1, -(number > 0));
    if (old_bits >= 8 && (number == old_bits - 1 || number == old_bits))
        number += bits - old_bits;
    return near_power(type, -1, number);
}

static LLVMValueRef scalar_like(LLVMValueRef constant, LLVMTypeRef type)
{
    LLVMBool loses;
    if (constant && llvm.IsUndef(constant))
        return llvm.IsPoison(constant) ? llvm.GetPoison(type) : llvm.GetUndef(type);
    if (!llvm.IsAConstantInt(constant) && !llvm.IsAConstantFP(constant))
        return boundary_scalar(type);
    if (llvm.TypeOf(constant) == type)
        return constant;
    if (class_of(llvm.TypeOf(constant)) != class_of(type))
        return boundary_scalar(type);
    return llvm.IsAConstantInt(constant)
               ? integer_like(constant, type)
               : llvm.ConstReal(type, llvm.ConstRealGetDouble(constant, &loses));
}

LLVMValueRef constant_like(LLVMValueRef constant, LLVMTypeRef type)
{
    shape_t old = shape_of(llvm.TypeOf(constant));
    shape_t shape = shape_of(type);
    if (llvm.IsUndef(constant))
        return llvm.IsPoison(constant) ? llvm.GetPoison(type) : llvm.GetUndef(type);
    if (class_of(type) == CLASS_POINTER)
        return NULL;
    if (llvm.IsNull(constant) || class_of(type) == CLASS_OTHER)
        return llvm.ConstNull(type);
    if (!shape.lanes || !old.lanes || shape.is_scalable) {
        LLVMValueRef first = scalar_like(
            old.lanes ? llvm.GetAggregateElement(constant, 0) : constant, element_of(type));
        return shape.lanes ? splat(first, type) : first;
    }
    LLVMValueRef *lanes = calloc(shape.lanes, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < shape.lanes; i++)
        lanes[i] = scalar_like(llvm.GetAggregateElement(constant, i % old.lanes), element_of(type));
    return llvm.ConstVector(lanes, shape.lanes);
}

/* Backends match masks by their pattern, so most have one: splats, slices, reversals, strides and
 * interleavings. */
LLVMValueRef random_mask(unsigned lanes, unsigned source_lanes)
{
    unsigned total = 2 * source_lanes;
    const unsigned strides[] = {0, 1, 1, 2, 3, 4, total - 1};
    unsigned stride = ONE_OF(strides);
    unsigned start = percent(50) ? 0 : below(total);
    unsigned ways = percent(25) ? 2 : 1;
    unsigned disorder = percent(50) ? 0 : percent(60) ? 20 : 100;
    LLVMValueRef *mask = calloc(lanes, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < lanes; i++) {
        mask[i] = small_constant(32, (start + i / ways * stride + i % ways * source_lanes) % total);
        if (percent(disorder))
            mask[i] =
                percent(30) ? llvm.GetPoison(integer_type(32)) : small_constant(32, below(total));
    }
    return llvm.ConstVector(mask, lanes);
}
