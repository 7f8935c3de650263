#include "worker/runner/grow/intrinsics.h"

enum {
    RETYPING_TRIES = 3
};

/* The change that takes the first overloaded type to the step's. */
static retyping_t retyping_for(const step_t *step, LLVMValueRef example, LLVMTypeRef first)
{
    if (step->model == example)
        return step->copy->retyping;
    LLVMTypeRef wanted = percent(80) ? step->type : draft_type();
    return (retyping_t){element_of(first), element_of(as_class(wanted, class_of(first))), true,
                        shape_of(first), shape_of(wanted)};
}

/* Whether it takes and returns one type, and so works on each lane of a vector. */
static bool is_elementwise(LLVMValueRef example)
{
    unsigned count = llvm.GetNumArgOperands(example);
    for (unsigned i = 0; i < count; i++) {
        if (llvm.TypeOf(llvm.GetOperand(example, i)) != llvm.TypeOf(example) &&
            !is_immediate(llvm.GetCalledValue(example), i))
            return false;
    }
    return count > 0;
}

/* The verifier takes far more than the language allows, such as a vector for a length. So a type
 * keeps its class, and stays a scalar or a vector; and a later scalar integer, which is a length,
 * an index or an exponent, stays as it is. */
static bool retype_overloads(const retyping_t *retyping, LLVMValueRef example, LLVMTypeRef *types,
                             unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef old = types[i];
        LLVMTypeRef type = retype(retyping, old);
        if (!type || class_of(type) == CLASS_OTHER)
            return false;
        if (shape_of(old).lanes ? !shape_of(type).lanes
                                : shape_of(type).lanes && !is_elementwise(example))
            type = shaped(element_of(type), shape_of(old));
        if (!i || kind_of(old) != KIND_INTEGER)
            types[i] = as_class(type, class_of(old));
    }
    return true;
}

static bool plan_like(call_t *call, const step_t *step, LLVMValueRef example, bool retypes)
{
    overloads_t overloads = overloads_of(intrinsic_of(example));
    signature_t old = signature_of(llvm.GetCalledFunctionType(example));
    LLVMTypeRef types[OVERLOADS_MAX];
    for (unsigned i = 0; i < overloads.count; i++)
        types[i] = old.types[overloads.places[i]];
    /* A type that only goes in or only comes out is the machine's, as that of its status word. */
    bool computes = old.count > old.first_parameter && class_of(old.types[0]) != CLASS_OTHER;
    retypes &= overloads.count && class_of(types[0]) != CLASS_OTHER &&
               (computes || overloads.needs_vectors);
    retyping_t retyping = retypes ? retyping_for(step, example, types[0]) : (retyping_t){0};
    if (intrinsic_is_portable(overloads.id) &&
        !retype_overloads(&retyping, example, types, overloads.count))
        return false;
    return plan_call(call, &overloads, types, example);
}

LLVMValueRef build_intrinsic(const step_t *step, LLVMValueRef example)
{
    bool is_portable = intrinsic_is_portable(intrinsic_of(example));
    if (!is_portable && !order.has_own_calls)
        return NULL;
    call_t call;
    bool is_planned = false;
    for (unsigned tries = 0; is_portable && !is_planned && tries < RETYPING_TRIES; tries++)
        is_planned = plan_like(&call, step, example, true);
    if (!is_planned && !plan_like(&call, step, example, false))
        return NULL;
    LLVMValueRef result = emit_call(&call, step);
    if (!result || kind_of(llvm.TypeOf(result)) != KIND_STRUCT || step->model == example)
        return result;
    draft_offer(llvm.BuildExtractValue(builder, result,
                                       llvm.CountStructElementTypes(llvm.TypeOf(result)) - 1, ""));
    return llvm.BuildExtractValue(builder, result, 0, "");
}
