#include "worker/runner/grow/plain_call.h"

#include <stdio.h>
#include <string.h>

enum {
    TRIES_MAX = 40
};

/* Fills a 128-bit register, or a scalable one of that least size. */
static LLVMTypeRef plain_type(shape_t shape)
{
    static const class_t classes[] = {CLASS_INTEGER, CLASS_INTEGER, CLASS_FLOAT, CLASS_FLOAT,
                                      CLASS_POINTER};
    class_t class = ONE_OF(classes);
    unsigned bits = shape.lanes ? 128 / shape.lanes : 32U << below(2);
    if (class == CLASS_INTEGER)
        return shaped(integer_type(shape.lanes && percent(12) ? 1 : bits), shape);
    return shaped(class == CLASS_POINTER
                      ? pointer_type()
                      : (bits == 64 ? llvm.DoubleTypeInContext : llvm.FloatTypeInContext)(context),
                  shape);
}

/* Where the verifier takes a scalar too, a vector makes sense only if there is one on both sides.
 */
static bool has_needless_vector(const overloads_t *overloads, const LLVMTypeRef *types,
                                const call_t *call)
{
    signature_t signature = signature_of(llvm.GlobalGetValueType(call->callee));
    bool maps_lanes =
        call->count && shape_of(signature.types[0]).lanes && shape_of(call->types[0]).lanes;
    for (unsigned i = 0; i < overloads->count; i++) {
        if (!shape_of(types[i]).lanes ||
            (maps_lanes && overloads->places[i] <= signature.first_parameter))
            continue;
        LLVMTypeRef fewer[OVERLOADS_MAX];
        memcpy(fewer, types, sizeof fewer);
        fewer[i] = element_of(types[i]);
        if (plan_call(&(call_t){0}, overloads, fewer, NULL))
            return true;
    }
    return false;
}

/* A scalar beside a vector, where the verifier takes a vector too: only one of them is meant. */
static bool has_doubtful_scalar(const overloads_t *overloads, const LLVMTypeRef *types)
{
    for (unsigned i = 1; i < overloads->count && shape_of(types[0]).lanes; i++) {
        LLVMTypeRef more[OVERLOADS_MAX];
        memcpy(more, types, sizeof more);
        more[i] = shaped(element_of(types[i]), shape_of(types[0]));
        if (kind_of(types[i]) == KIND_INTEGER && plan_call(&(call_t){0}, overloads, more, NULL))
            return true;
    }
    return false;
}

/* A variant such as llvm.vp.fma is for the same types as llvm.fma. */
static bool differs_from_plain_form(const overloads_t *overloads, LLVMTypeRef *types)
{
    string_ref_t name = intrinsic_name(overloads->id);
    const char *rest = memchr(name.text + strlen("llvm."), '.', name.size - strlen("llvm."));
    char *plain;
    int size = rest ? asprintf(&plain, "llvm%.*s", (int)(name.text + name.size - rest), rest) : -1;
    overloads_t other = overloads_of(size > 0 ? llvm.LookupIntrinsicID(plain, (size_t)size) : 0);
    return other.count && other.count == overloads->count &&
           !plan_call(&(call_t){0}, &other, types, NULL);
}

/* The verifier takes more than the language allows. These are the signs of a call that it should
 * not take. One that has any number of arguments has a rule of its own for them. */
static bool is_misuse(const overloads_t *overloads, LLVMTypeRef *types, const call_t *call)
{
    return llvm.IsFunctionVarArg(llvm.GlobalGetValueType(call->callee)) ||
           has_needless_vector(overloads, types, call) ||
           (intrinsic_is_portable(overloads->id) &&
            (has_doubtful_scalar(overloads, types) || differs_from_plain_form(overloads, types)));
}

bool build_plain_call(unsigned id)
{
    overloads_t overloads = overloads_of(id);
    LLVMTypeRef types[OVERLOADS_MAX];
    call_t call;
    for (unsigned tries = 0; tries < TRIES_MAX; tries++) {
        shape_t shape = {percent(40) ? 0 : 2U << below(intrinsic_is_of_target(id) ? 4 : 2),
                         order.is_scalable && intrinsic_is_of_target(id) && percent(60)};
        for (unsigned i = 0; i < overloads.count; i++) {
            types[i] = plain_type(percent(70) || overloads.needs_vectors ? shape : (shape_t){0});
            /* A length, an index or an exponent is usually an int. */
            if (i && class_of(types[i]) == CLASS_INTEGER && bits_of(types[i]) == 64 &&
                !intrinsic_is_of_target(id))
                types[i] = shaped(integer_type(32), shape_of(types[i]));
        }
        if (plan_call(&call, &overloads, types, NULL) && !is_misuse(&overloads, types, &call)) {
            draft_return(emit_call(&call, NULL));
            return true;
        }
    }
    return false;
}
