#include "worker/runner/grow/types.h"

enum {
    INTEGER_BITS_MAX = 512,
    VECTOR_BITS_MAX = 2048,
    WIDE_LANES_MAX = 4, /* of elements that are expanded into calls or loops */
    SCALABLE_BITS_MAX = 512,
    MEMBERS_MAX = 4
};

uint64_t chance_state;
cg_order_t order;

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

class_t class_of(LLVMTypeRef type)
{
    kind_t kind = kind_of(element_of(type));
    if (kind == KIND_INTEGER || kind == KIND_POINTER)
        return kind == KIND_INTEGER ? CLASS_INTEGER : CLASS_POINTER;
    return bits_of(type) ? CLASS_FLOAT : CLASS_OTHER;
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
    return percent(70) ? ONE_OF(short_ones)(context) : ONE_OF(long_ones)(context);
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
    if (order.is_scalable && percent(20))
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
    shape.is_scalable &= order.is_scalable && is_power_of_two(shape.lanes);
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
    /* An address space means something to one backend only. */
    LLVMTypeRef element = class_of(type) == CLASS_POINTER ? pointer_type() : element_of(type);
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
