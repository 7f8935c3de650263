#include "worker/runner/grow/types.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    INTEGER_BITS_MAX = 512,
    VECTOR_BITS_MAX = 2048,
    WIDE_LANES_MAX = 4, /* of elements that are expanded into calls or loops */
    SCALABLE_BITS_MAX = 512,
    MEMBERS_MAX = 4,
    WORDS_MAX = 8,
};

/* --- Types --- */

uint64_t random_state;
cg_grow_request_t request;

LLVMTypeRef integer_type(unsigned bits)
{
    return llvm.IntTypeInContext(context, bits);
}

LLVMTypeRef pointer_type(void)
{
    return llvm.PointerTypeInContext(context, 0);
}

shape_t shape_of(LLVMTypeRef type)
{
    kind_t kind = kind_of(type);
    if (kind != KIND_VECTOR && kind != KIND_SCALABLE_VECTOR)
        return (shape_t){0};
    return (shape_t){llvm.GetVectorSize(type), kind == KIND_SCALABLE_VECTOR};
}

LLVMTypeRef element_of(LLVMTypeRef type)
{
    return shape_of(type).lanes ? llvm.GetElementType(type) : type;
}

LLVMTypeRef shaped(LLVMTypeRef element, shape_t shape)
{
    if (!shape.lanes)
        return element;
    return (shape.is_scalable ? llvm.ScalableVectorType : llvm.VectorType)(element, shape.lanes);
}

unsigned bits_of(LLVMTypeRef type)
{
    static const unsigned of_floats[KINDS] = {
        [KIND_HALF] = 16,     [KIND_BFLOAT] = 16, [KIND_FLOAT] = 32,     [KIND_DOUBLE] = 64,
        [KIND_X86_FP80] = 80, [KIND_FP128] = 128, [KIND_PPC_FP128] = 128};
    LLVMTypeRef element = element_of(type);
    kind_t kind = kind_of(element);
    return kind == KIND_INTEGER ? llvm.GetIntTypeWidth(element) : of_floats[kind];
}

unsigned size_of(LLVMTypeRef type)
{
    return bits_of(type) * (shape_of(type).lanes ? shape_of(type).lanes : 1);
}

class_t class_of(LLVMTypeRef type)
{
    kind_t kind = kind_of(element_of(type));
    if (kind == KIND_INTEGER || kind == KIND_POINTER)
        return kind == KIND_INTEGER ? CLASS_INTEGER : CLASS_POINTER;
    return bits_of(type) ? CLASS_FLOAT : CLASS_OTHER;
}

/* An address space, and a target's own floating-point type, mean something to one backend only. */
static LLVMTypeRef for_this_target(LLVMTypeRef element)
{
    kind_t kind = kind_of(element);
    if ((kind == KIND_X86_FP80 && !request.has_x86_fp80) ||
        (kind == KIND_PPC_FP128 && !request.has_ppc_fp128))
        return llvm.FP128TypeInContext(context);
    return kind == KIND_POINTER ? pointer_type() : element;
}

static LLVMTypeRef random_float(bool is_plain)
{
    LLVMTypeRef (*const plain[])(LLVMContextRef) = {llvm.FloatTypeInContext,
                                                    llvm.DoubleTypeInContext};
    LLVMTypeRef (*const short_ones[])(LLVMContextRef) = {llvm.HalfTypeInContext,
                                                         llvm.BFloatTypeInContext};
    LLVMTypeRef (*const long_ones[])(LLVMContextRef) = {
        llvm.FP128TypeInContext, llvm.FP128TypeInContext, llvm.X86FP80TypeInContext,
        llvm.PPCFP128TypeInContext};
    if (is_plain || percent(45))
        return ONE_OF(plain)(context);
    return percent(70) ? ONE_OF(short_ones)(context) : for_this_target(ONE_OF(long_ones)(context));
}

LLVMTypeRef random_element(class_t class, bool is_plain)
{
    static const unsigned plain[] = {8, 16, 32, 32, 64, 64};
    static const unsigned near_plain[] = {1, 1, 128};
    static const unsigned odd[] = {2,  3,  4,  5,  7,  9,  12,  15,  17,  24,  31,
                                   33, 40, 48, 63, 65, 96, 127, 129, 192, 256, 512};
    if (class == CLASS_OTHER)
        class = percent(62) ? CLASS_INTEGER : percent(85) ? CLASS_FLOAT : CLASS_POINTER;
    if (class != CLASS_INTEGER)
        return class == CLASS_FLOAT ? random_float(is_plain) : pointer_type();
    if (is_plain || percent(55))
        return integer_type(ONE_OF(plain));
    return integer_type(percent(55) ? ONE_OF(near_plain) : ONE_OF(odd));
}

shape_t random_shape(void)
{
    static const unsigned even[] = {1, 2, 2, 4, 4, 8, 8, 16, 32};
    static const unsigned odd[] = {1, 1, 1, 1, 3, 3, 3, 3, 5, 5, 6, 7, 9, 12, 17, 64};
    if (percent(35))
        return (shape_t){0};
    if (request.is_scalable && percent(20))
        return (shape_t){ONE_OF(even), true};
    return (shape_t){percent(70) ? ONE_OF(even) : ONE_OF(odd), false};
}

static bool is_power_of_two(unsigned number)
{
    return !(number & (number - 1));
}

static bool suits_scalable(LLVMTypeRef element)
{
    unsigned bits = bits_of(element);
    return bits <= 64 && is_power_of_two(bits) && bits != 2 && bits != 4;
}

LLVMTypeRef sensible(LLVMTypeRef element, shape_t shape)
{
    shape.is_scalable &= request.is_scalable && is_power_of_two(shape.lanes);
    if (shape.is_scalable && !suits_scalable(element))
        element = random_element(class_of(element), true);
    unsigned bits = class_of(element) == CLASS_POINTER ? 64 : bits_of(element);
    unsigned most = shape.is_scalable ? SCALABLE_BITS_MAX : VECTOR_BITS_MAX;
    while (shape.lanes * bits > most || (bits > 64 && shape.lanes > WIDE_LANES_MAX))
        shape.lanes /= 2;
    return shaped(element, shape);
}

LLVMTypeRef as_class(LLVMTypeRef type, class_t class)
{
    if (class_of(type) == class)
        return type;
    return shaped(element_of(sensible(random_element(class, shape_of(type).lanes > WIDE_LANES_MAX),
                                      shape_of(type))),
                  shape_of(type));
}

retyping_t random_retyping(LLVMTypeRef type)
{
    retyping_t retyping = {.old_shape = shape_of(type), .new_shape = random_shape()};
    retyping.reshapes = percent(shape_of(type).lanes ? 60 : 45);
    if (class_of(type) != CLASS_POINTER && (!retyping.reshapes || percent(50))) {
        retyping.old_element = element_of(type);
        retyping.new_element = random_element(percent(85) ? class_of(type) : CLASS_OTHER, false);
    }
    return retyping;
}

static LLVMTypeRef retype_plain(const retyping_t *retyping, LLVMTypeRef type)
{
    if (class_of(type) == CLASS_OTHER || bits_of(type) > INTEGER_BITS_MAX)
        return NULL;
    LLVMTypeRef element = for_this_target(element_of(type));
    shape_t shape = shape_of(type);
    if (retyping->reshapes && shape.lanes == retyping->old_shape.lanes &&
        (shape.lanes || class_of(type) != CLASS_POINTER))
        shape = retyping->new_shape;
    if (element == retyping->old_element)
        element = retyping->new_element;
    /* The same type must always become the same, so sensible() may not choose an element. */
    shape.is_scalable &= suits_scalable(element);
    return sensible(element, shape);
}

LLVMTypeRef retype(const retyping_t *retyping, LLVMTypeRef type)
{
    bool is_array = kind_of(type) == KIND_ARRAY;
    if (!is_array && kind_of(type) != KIND_STRUCT)
        return retype_plain(retyping, type);
    unsigned count = is_array ? llvm.GetArrayLength(type) : llvm.CountStructElementTypes(type);
    if (!count || count > MEMBERS_MAX)
        return NULL;
    LLVMTypeRef members[MEMBERS_MAX];
    for (unsigned i = 0; i < count; i++) {
        members[i] = is_array ? llvm.GetElementType(type) : llvm.StructGetTypeAtIndex(type, i);
        members[i] = retype_plain(retyping, members[i]);
        if (!members[i] || (is_array && shape_of(members[i]).is_scalable))
            return NULL;
    }
    return is_array ? llvm.ArrayType(*members, count)
                    : llvm.StructTypeInContext(context, members, count, false);
}

/* --- Constants --- */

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

LLVMValueRef build_splat(LLVMBuilderRef at, LLVMValueRef scalar, LLVMTypeRef type)
{
    LLVMValueRef none = llvm.GetPoison(type);
    LLVMValueRef first = llvm.BuildInsertElement(at, none, scalar, small_constant(32, 0), "");
    return llvm.BuildShuffleVector(at, first, none,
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
        return build_splat(new_builder(), usual, type);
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
        return shape.lanes ? build_splat(new_builder(), first, type) : first;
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
