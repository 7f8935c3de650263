#include "worker/runner/grow/intrinsics.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    MARKER_LANES = 840, /* 2 to 8 divide it */
    MARKER_BITS = 1032, /* no width that is derived from one marker's is another's */
    MARKER_STEP = 8,
    LENGTH_MAX = 130,
    OVERLOADS_MAX = 6,
    PARAMETERS_MAX = 20,
    PLAIN_CALL_TRIES = 40,
    RETYPING_TRIES = 3,
};

/* --- An intrinsic's types and constraints, found by asking LLVM and its verifier --- */

/* The result, or its members, and then the parameters. */
typedef struct {
    LLVMTypeRef types[2 * PARAMETERS_MAX];
    unsigned count, first_parameter;
} signature_t;

/* Where an intrinsic's overloaded types are in its signature. */
typedef struct {
    unsigned id, count;
    unsigned places[OVERLOADS_MAX];
    unsigned pieces;    /* the first type is divided into this many, if not 0 */
    bool needs_vectors; /* a type is derived from another, which LLVM asserts to be a vector */
    const char *kinds;  /* from unchecked_types, or "" */
} overloads_t;

typedef struct {
    LLVMValueRef callee;
    unsigned count;
    LLVMTypeRef types[PARAMETERS_MAX];
    LLVMValueRef fixed[PARAMETERS_MAX]; /* immediates and metadata; else NULL */
} call_t;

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

static signature_t signature_of(LLVMTypeRef function_type)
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

/* What the LangRef asks of overloaded types, where LLVM cannot be asked because its verifier does
 * not check it. A letter stands for each type: integer or a vector of Integers, Floats, Pointers or
 * Mask bits; or "=" for the shape of the first. The first row that matches counts. */
static const struct {
    const char *names, *kinds;
} unchecked_types[] = {
    {"*.partial.reduce.fadd", "FF"},
    {"*.@(reduce.f*|vp.@(fadd|fsub|fmul|fdiv|frem|fneg|fcmp|roundtozero))", "F"},
    {"*.@(reduce.*|vp.@(add|sub|mul|and|or|xor|shl|?shr|?div|?rem|icmp))", "II"},
    {"*.cttz.elts", "iI"},
    {"*.histogram.*", "Pi"},
    {"*.@(active.lane|dependence.*).mask", "Mi"},
    {"llvm.@(annotation|*.get.vector.length|*.loop.iterations|loop.decrement*)", "i"},
    {"*.@(ldexp|fptrunc.round)", "=="},
};

static const char *kinds_of(unsigned id)
{
    const char *name = intrinsic_name(id).text;
    for (unsigned i = 0; !intrinsic_is_of_target(id) && i < COUNT_OF(unchecked_types); i++) {
        if (!fnmatch(unchecked_types[i].names, name, FNM_EXTMATCH))
            return unchecked_types[i].kinds;
    }
    return "";
}

static bool is_of_kind(LLVMTypeRef type, char kind, LLVMTypeRef first)
{
    if (kind == '=')
        return type == shaped(element_of(type), shape_of(first));
    class_t class = kind == 'F' ? CLASS_FLOAT : kind == 'P' ? CLASS_POINTER : CLASS_INTEGER;
    return class_of(type) == class && !shape_of(type).lanes == (kind == 'i') &&
           (kind != 'M' || bits_of(type) == 1);
}

/* The C API does not say how many types an intrinsic takes, so it is given types that can be told
 * apart, to see where they turn up. */
static overloads_t overloads_of(unsigned id)
{
    overloads_t overloads = {.id = id, .kinds = ""};
    LLVMTypeRef markers[OVERLOADS_MAX + PARAMETERS_MAX];
    for (unsigned i = 0; i < COUNT_OF(markers); i++)
        markers[i] = llvm.VectorType(integer_type(MARKER_BITS + i * MARKER_STEP), MARKER_LANES);
    if (!id || !llvm.IntrinsicIsOverloaded(id))
        return overloads;
    overloads.kinds = kinds_of(id);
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

static bool is_immediate(LLVMValueRef callee, unsigned index)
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
    LLVMValueRef caller = llvm.AddFunction(
        grown, "trial",
        llvm.FunctionType(llvm.VoidTypeInContext(context), variables, call->count, false));
    for (unsigned i = 0; i < call->count; i++)
        arguments[i] = call->fixed[i] ? call->fixed[i] : llvm.GetParam(caller, i);
    LLVMBuilderRef own = builder_at_start(llvm.AppendBasicBlockInContext(context, caller, ""));
    llvm.BuildCall2(own, type, call->callee, arguments, call->count, "");
    llvm.BuildRetVoid(own);
    /* From LLVM 23 on, an intrinsic's types are checked at its declaration. */
    bool passes = !llvm.VerifyFunction(call->callee, LLVMReturnStatusAction) &&
                  !llvm.VerifyFunction(caller, LLVMReturnStatusAction);
    llvm.DeleteFunction(caller);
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
            (i < strlen(overloads->kinds) &&
             !is_of_kind(types[i], overloads->kinds[i], types[0])) ||
            (overloads->needs_vectors && !shape_of(types[i]).lanes && !has_example))
            return false;
    }
    return !overloads->pieces || !overloads->count ||
           shape_of(types[0]).lanes % overloads->pieces == 0;
}

/* Fills in CALL for TYPES, with the immediates of EXAMPLE unless that is NULL. Returns whether it
 * is valid. */
static bool plan_call(call_t *call, const overloads_t *overloads, LLVMTypeRef *types,
                      LLVMValueRef example)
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

/* Builds CALL on STEP's operands, or without one on new arguments. NULL if it returns nothing. */
static LLVMValueRef emit_call(const call_t *call, const step_t *step)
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

/* --- A first call --- */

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

/* Where the verifier takes a scalar too, a vector makes sense only with one on both sides. */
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
    for (unsigned tries = 0; tries < PLAIN_CALL_TRIES; tries++) {
        shape_t shape = {percent(40) ? 0 : 2U << below(intrinsic_is_of_target(id) ? 4 : 2),
                         request.is_scalable && intrinsic_is_of_target(id) && percent(60)};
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

/* --- A call after an example, with other types and operands --- */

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
        (!retype_overloads(&retyping, example, types, overloads.count) ||
         (retypes && differs_from_plain_form(&overloads, types))))
        return false;
    return plan_call(call, &overloads, types, example);
}

LLVMValueRef build_intrinsic(const step_t *step, LLVMValueRef example)
{
    bool is_portable = intrinsic_is_portable(intrinsic_of(example));
    if (!is_portable && !request.has_own_calls)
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
