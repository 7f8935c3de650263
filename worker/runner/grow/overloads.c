#include "worker/runner/grow/overloads.h"

#include <string.h>

enum {
    MARKER_LANES = 840, /* 2 to 8 divide it */
    MARKER_BITS = 1032, /* no width that is derived from one marker's is another's */
    MARKER_STEP = 8,
    LENGTH_MAX = 130
};

unsigned intrinsic_of(LLVMValueRef instruction)
{
    LLVMValueRef callee = llvm.IsACallInst(instruction) ? llvm.GetCalledValue(instruction) : NULL;
    return callee && llvm.IsAFunction(callee) ? llvm.GetIntrinsicID(callee) : 0;
}

string_ref_t intrinsic_name(unsigned id)
{
    string_ref_t name;
    name.text = llvm.IntrinsicCopyOverloadedName2(grown, id, NULL, 0, &name.size);
    return name;
}

/* LLVM numbers the shared ones first, in the order of their names, and then each target's. */
bool intrinsic_is_of_target(unsigned id)
{
    static unsigned last_shared;
    for (unsigned at = 1; !last_shared; at++) {
        if (strcmp(intrinsic_name(at).text, intrinsic_name(at + 1).text) > 0)
            last_shared = at;
    }
    return id > last_shared;
}

/* Those that have only one type are mostly markers for a front end or a run-time library, and are
 * valid only among their own kind. */
bool intrinsic_is_portable(unsigned id)
{
    return llvm.IntrinsicIsOverloaded(id) && !intrinsic_is_of_target(id);
}

signature_t signature_of(LLVMTypeRef function_type)
{
    signature_t signature = {{llvm.GetReturnType(function_type)}, 1, 0};
    LLVMTypeRef result = signature.types[0];
    if (kind_of(result) == KIND_STRUCT && llvm.CountStructElementTypes(result) <= PARAMETERS_MAX) {
        signature.count = llvm.CountStructElementTypes(result);
        llvm.GetStructElementTypes(result, signature.types);
    }
    signature.first_parameter = signature.count;
    if (llvm.CountParamTypes(function_type) <= PARAMETERS_MAX) {
        llvm.GetParamTypes(function_type, signature.types + signature.count);
        signature.count += llvm.CountParamTypes(function_type);
    }
    return signature;
}

/* The C API does not say how many types an intrinsic takes, so it is given types that can be told
 * apart, to see where they turn up. */
overloads_t overloads_of(unsigned id)
{
    overloads_t overloads = {.id = id};
    LLVMTypeRef markers[OVERLOADS_MAX + PARAMETERS_MAX];
    for (unsigned i = 0; i < COUNT_OF(markers); i++)
        markers[i] = llvm.VectorType(integer_type(MARKER_BITS + i * MARKER_STEP), MARKER_LANES);
    if (!id || !llvm.IntrinsicIsOverloaded(id))
        return overloads;
    signature_t signature =
        signature_of(llvm.IntrinsicGetType(context, id, markers, COUNT_OF(markers)));
    for (unsigned place = 0; place < signature.count; place++) {
        LLVMTypeRef type = signature.types[place];
        unsigned marker = 0;
        while (marker < OVERLOADS_MAX && markers[marker] != type)
            marker++;
        if (marker == overloads.count && marker < OVERLOADS_MAX)
            overloads.places[overloads.count++] = place;
        if (bits_of(type) == MARKER_BITS && shape_of(type).lanes &&
            shape_of(type).lanes < MARKER_LANES)
            overloads.pieces = MARKER_LANES / shape_of(type).lanes;
        bool is_mask = place >= signature.first_parameter && shape_of(type).lanes == MARKER_LANES;
        overloads.needs_vectors |=
            marker == OVERLOADS_MAX && (is_mask || bits_of(type) >= MARKER_BITS / 4);
    }
    return overloads;
}

bool is_immediate(LLVMValueRef callee, unsigned index)
{
    return llvm.GetEnumAttributeAtIndex(
        callee, index + 1, llvm.GetEnumAttributeKindForName("immarg", strlen("immarg")));
}

static bool is_metadata(LLVMTypeRef type)
{
    return kind_of(type) == KIND_METADATA;
}

/* The strings that metadata operands hold are rounding modes, predicates and, last, how exceptions
 * behave. */
static LLVMValueRef random_fixed(LLVMTypeRef type, bool is_last)
{
    static const char *const words[] = {"round.dynamic", "round.tonearest", "oeq", "ult", "eq"};
    static const char *const last_words[] = {"fpexcept.strict", "fpexcept.ignore", "round.upward"};
    static const unsigned numbers[] = {0, 0, 0, 1, 1, 2, 3, 4, 8};
    if (!is_metadata(type))
        return class_of(type) == CLASS_INTEGER && !shape_of(type).lanes
                   ? small_constant(bits_of(type), ONE_OF(numbers))
                   : llvm.ConstNull(type);
    const char *word = is_last ? ONE_OF(last_words) : ONE_OF(words);
    return llvm.MetadataAsValue(context, llvm.MDStringInContext2(context, word, strlen(word)));
}

static bool passes_verifier(const call_t *call)
{
    LLVMTypeRef type = llvm.GlobalGetValueType(call->callee);
    LLVMValueRef arguments[PARAMETERS_MAX];
    LLVMTypeRef variables[PARAMETERS_MAX];
    for (unsigned i = 0; i < call->count; i++)
        variables[i] = call->fixed[i] ? integer_type(1) : call->types[i];
    LLVMValueRef trial = llvm.AddFunction(
        grown, "trial",
        llvm.FunctionType(llvm.VoidTypeInContext(context), variables, call->count, false));
    for (unsigned i = 0; i < call->count; i++)
        arguments[i] = call->fixed[i] ? call->fixed[i] : llvm.GetParam(trial, i);
    LLVMBuilderRef own = builder_at_start(llvm.AppendBasicBlockInContext(context, trial, ""));
    llvm.BuildCall2(own, type, call->callee, arguments, call->count, "");
    llvm.BuildRetVoid(own);
    /* From LLVM 23 on, an intrinsic's types are checked at its declaration. */
    bool passes = !llvm.VerifyFunction(call->callee, LLVMReturnStatusAction) &&
                  !llvm.VerifyFunction(trial, LLVMReturnStatusAction);
    llvm.DeleteFunction(trial);
    return passes;
}

static bool is_ordinary(LLVMTypeRef type)
{
    return retype(&(retyping_t){0}, type) || kind_of(type) == KIND_VOID;
}

/* LLVM does not check that it can derive the other types from TYPES. An example shows which of them
 * may be scalars. */
static bool can_derive(const overloads_t *overloads, const LLVMTypeRef *types, bool has_example)
{
    for (unsigned i = 0; i < overloads->count; i++) {
        if (class_of(types[i]) == CLASS_OTHER ||
            (overloads->needs_vectors && !shape_of(types[i]).lanes && !has_example))
            return false;
    }
    return !overloads->pieces || !overloads->count ||
           shape_of(types[0]).lanes % overloads->pieces == 0;
}

bool plan_call(call_t *call, const overloads_t *overloads, LLVMTypeRef *types, LLVMValueRef example)
{
    if (!can_derive(overloads, types, example))
        return false;
    call->callee = llvm.GetIntrinsicDeclaration(grown, overloads->id, types, overloads->count);
    LLVMTypeRef type = llvm.GlobalGetValueType(call->callee);
    call->count = llvm.CountParamTypes(type);
    if (call->count > PARAMETERS_MAX || !is_ordinary(llvm.GetReturnType(type)))
        return false;
    llvm.GetParamTypes(type, call->types);
    /* A marker for some tool, whose numbers must be constants although few are declared so. */
    bool is_marker = !overloads->count && !intrinsic_is_of_target(overloads->id) &&
                     kind_of(llvm.GetReturnType(type)) == KIND_VOID;
    for (unsigned i = 0; i < call->count; i++) {
        LLVMValueRef old = example ? llvm.GetOperand(example, i) : NULL;
        call->fixed[i] = NULL;
        if (!is_metadata(call->types[i]) && !is_ordinary(call->types[i]))
            return false;
        if (is_metadata(call->types[i]) && old && !llvm.IsAMDString(old))
            return false;
        if (is_metadata(call->types[i]) || is_immediate(call->callee, i) ||
            (is_marker && class_of(call->types[i]) == CLASS_INTEGER))
            call->fixed[i] = old && llvm.TypeOf(old) == call->types[i]
                                 ? old
                                 : random_fixed(call->types[i], i + 1 == call->count);
    }
    return passes_verifier(call);
}

LLVMValueRef emit_call(const call_t *call, const step_t *step)
{
    LLVMValueRef arguments[PARAMETERS_MAX];
    for (unsigned i = 0; i < call->count; i++) {
        arguments[i] = call->fixed[i] ? call->fixed[i]
                       : step         ? step_operand(step, i, call->types[i])
                                      : draft_input(call->types[i]);
        bool is_wide = llvm.IsAConstantInt(arguments[i]) && bits_of(call->types[i]) > 8;
        /* It may be a length, and LLVM would only be slow to write out that many stores. */
        if (is_wide && !call->fixed[i] && call->types[0] == pointer_type())
            arguments[i] = small_constant(bits_of(call->types[i]), below(LENGTH_MAX));
    }
    LLVMValueRef result = llvm.BuildCall2(builder, llvm.GlobalGetValueType(call->callee),
                                          call->callee, arguments, call->count, "");
    const LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    if (call->count && is_metadata(call->types[call->count - 1])) {
        llvm.AddCallSiteAttribute(result, whole, attribute_named("strictfp"));
        draft.is_strict = true;
    }
    return kind_of(llvm.TypeOf(result)) == KIND_VOID ? NULL : result;
}
