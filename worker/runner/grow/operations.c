#include "worker/runner/grow/operations.h"

#include <stdlib.h>

#include "worker/runner/grow/intrinsics.h"

enum {
    ATOMIC_BITS_MAX = 128,
    ARGUMENTS_MAX = 10,
};

/* --- Loads, stores, atomics and addresses --- */

static LLVMValueRef address(const step_t *step, unsigned index)
{
    bool has_one = step->model && opcode_of(step->model) == step->opcode;
    return has_one ? step_operand(step, index, pointer_type()) : draft_variable(pointer_type());
}

/* Atomics take scalars of whole bytes, in powers of two. */
static LLVMTypeRef atomic_type(LLVMTypeRef type)
{
    unsigned bits = bits_of(type);
    bool fits = class_of(type) == CLASS_POINTER ||
                (bits >= 8 && bits <= ATOMIC_BITS_MAX && !(bits & (bits - 1)));
    return fits ? element_of(type) : random_element(CLASS_INTEGER, true);
}

static LLVMAtomicOrdering random_ordering(bool acquires, bool releases)
{
    const LLVMAtomicOrdering orderings[] = {vocabulary.monotonic, vocabulary.sequential,
                                            acquires ? vocabulary.acquire : vocabulary.release,
                                            releases ? vocabulary.release : vocabulary.acquire,
                                            vocabulary.acquire_release};
    return orderings[below(COUNT_OF(orderings) - !(acquires && releases))];
}

static LLVMValueRef build_access(const step_t *step)
{
    bool is_load = step->opcode == OP_LOAD;
    bool follows = step_follows(step);
    bool is_atomic = follows ? llvm.GetOrdering(step->model) != vocabulary.not_atomic : percent(20);
    LLVMTypeRef type = is_load ? step->type : step_operand_type(step, 0);
    type = is_atomic ? atomic_type(type) : type;
    LLVMValueRef pointer = address(step, !is_load);
    LLVMValueRef access = is_load ? llvm.BuildLoad2(builder, type, pointer, "")
                                  : llvm.BuildStore(builder, step_operand(step, 0, type), pointer);
    llvm.SetVolatile(access, follows ? llvm.GetVolatile(step->model) : percent(10));
    if (is_atomic) {
        llvm.SetOrdering(access, random_ordering(is_load, !is_load));
        llvm.SetAlignment(access, bits_of(type) ? bits_of(type) / 8 : sizeof(uint64_t));
    } else if (follows || percent(50)) {
        llvm.SetAlignment(access, follows ? llvm.GetAlignment(step->model) : 1U << below(7));
    }
    return is_load ? access : NULL;
}

static LLVMValueRef build_read_modify_write(const step_t *step)
{
    /* Not on a pointer, which LLVM 15 prints in a form that it cannot read. */
    LLVMTypeRef type = atomic_type(
        class_of(step->type) == CLASS_FLOAT ? step->type : as_class(step->type, CLASS_INTEGER));
    unsigned operation = any_of(class_of(type) == CLASS_FLOAT ? &vocabulary.float_updates
                                                              : &vocabulary.integer_updates);
    LLVMValueRef pointer = address(step, 0);
    LLVMValueRef value = step_operand(step, 1, type);
    return llvm.BuildAtomicRMW(builder, operation, pointer, value, random_ordering(true, true),
                               percent(10));
}

static LLVMValueRef build_compare_exchange(const step_t *step)
{
    LLVMTypeRef type = atomic_type(as_class(step_operand_type(step, 1), CLASS_INTEGER));
    LLVMValueRef pointer = address(step, 0);
    LLVMValueRef expected = step_operand(step, 1, type);
    LLVMValueRef wanted = step_operand(step, 2, type);
    LLVMAtomicOrdering success = random_ordering(true, true);
    LLVMValueRef pair = llvm.BuildAtomicCmpXchg(builder, pointer, expected, wanted, success,
                                                random_ordering(true, false), false);
    llvm.SetWeak(pair, percent(30));
    return step->model ? pair : llvm.BuildExtractValue(builder, pair, below(2), "");
}

static LLVMValueRef build_offset(const step_t *step)
{
    unsigned last = step->model && llvm.GetNumOperands(step->model)
                        ? (unsigned)llvm.GetNumOperands(step->model) - 1
                        : 1;
    LLVMTypeRef type = step->model ? step_operand_type(step, last) : step->type;
    LLVMValueRef base = address(step, 0);
    LLVMValueRef index = step_operand(step, last, as_class(type, CLASS_INTEGER));
    return llvm.BuildGEP2(builder, random_element(CLASS_OTHER, false), base, &index, 1, "");
}

static LLVMValueRef build_allocation(const step_t *step)
{
    LLVMTypeRef type = step_follows(step)
                           ? retype(&step->copy->retyping, llvm.GetAllocatedType(step->model))
                           : NULL;
    if (type && class_of(type) != CLASS_OTHER)
        return llvm.BuildAlloca(builder, type, "");
    LLVMValueRef count = percent(25) ? draft_variable(random_element(CLASS_INTEGER, true))
                                     : small_constant(32, 1U << below(18));
    LLVMValueRef allocation =
        llvm.BuildArrayAlloca(builder, random_element(CLASS_OTHER, true), count, "");
    llvm.SetAlignment(allocation, 1U << below(9));
    return allocation;
}

static LLVMValueRef build_memory_operation(const step_t *step)
{
    switch (step->opcode) {
    case OP_ATOMICRMW:
        return build_read_modify_write(step);
    case OP_CMPXCHG:
        return build_compare_exchange(step);
    case OP_GEP:
        return build_offset(step);
    case OP_ALLOCA:
        return build_allocation(step);
    case OP_VA_ARG:
        return llvm.BuildVAArg(builder, address(step, 0), random_element(CLASS_OTHER, true), "");
    case OP_FENCE:
        llvm.BuildFence(builder, percent(50) ? vocabulary.acquire_release : vocabulary.sequential,
                        percent(20), "");
        return NULL;
    default:
        return build_access(step);
    }
}

/* --- Arithmetic, casts, vectors and calls --- */

static LLVMValueRef build_binary(const step_t *step, class_t class)
{
    LLVMTypeRef type = as_class(step->type, class);
    LLVMValueRef left = step_operand(step, 0, type);
    return llvm.BuildBinOp(builder, vocabulary.opcodes[step->opcode], left,
                           step_operand(step, 1, type), "");
}

static LLVMValueRef build_arithmetic(const step_t *step)
{
    return build_binary(step, CLASS_INTEGER);
}

/* Nobody fixes a crash that needs undefined behaviour. */
static LLVMValueRef build_division(const step_t *step)
{
    LLVMTypeRef type = as_class(step->type, CLASS_INTEGER);
    LLVMValueRef dividend = step_operand(step, 0, type);
    LLVMValueRef divisor = step_operand(step, 1, type);
    if (llvm.IsNull(divisor) || llvm.IsUndef(divisor))
        divisor = draft_variable(type);
    return llvm.BuildBinOp(builder, vocabulary.opcodes[step->opcode], dividend, divisor, "");
}

static LLVMValueRef build_float(const step_t *step)
{
    if (step->opcode != OP_FNEG)
        return build_binary(step, CLASS_FLOAT);
    return llvm.BuildFNeg(builder, step_operand(step, 0, as_class(step->type, CLASS_FLOAT)), "");
}

static LLVMValueRef build_comparison(const step_t *step)
{
    LLVMTypeRef type = step_operand_type(step, 0);
    LLVMValueRef left = step_operand(step, 0, type);
    LLVMValueRef right = step_operand(step, 1, type);
    bool follows =
        step_follows(step) && (step->opcode == OP_FCMP) == (class_of(type) == CLASS_FLOAT);
    if (class_of(type) == CLASS_FLOAT)
        return llvm.BuildFCmp(builder,
                              follows ? llvm.GetFCmpPredicate(step->model)
                                      : any_of(&vocabulary.float_predicates),
                              left, right, "");
    return llvm.BuildICmp(builder,
                          follows ? llvm.GetICmpPredicate(step->model)
                                  : any_of(&vocabulary.integer_predicates),
                          left, right, "");
}

static LLVMValueRef build_select(const step_t *step)
{
    bool is_by_lane = step_follows(step) ? shape_of(step_operand_type(step, 0)).lanes : percent(80);
    LLVMValueRef yes = step_operand(step, 1, step->type);
    LLVMValueRef no = step_operand(step, 2, step->type);
    LLVMTypeRef type = shaped(integer_type(1), is_by_lane ? shape_of(step->type) : (shape_t){0});
    LLVMValueRef condition = !step->model && percent(70) ? convert(build_comparison(step), type)
                                                         : step_operand(step, 0, type);
    return llvm.BuildSelect(builder, condition, yes, no, "");
}

/* The same bits, divided in another way. */
static LLVMTypeRef regrouped(LLVMTypeRef type)
{
    shape_t shape = shape_of(type);
    unsigned size = size_of(type);
    LLVMTypeRef element = random_element(percent(70) ? CLASS_INTEGER : CLASS_FLOAT, false);
    if (!size || (size > 512 && size % bits_of(element)))
        return type;
    if (size % bits_of(element) || (size <= 128 && percent(25)))
        return shape.is_scalable ? type : integer_type(size);
    return sensible(element, (shape_t){size / bits_of(element), shape.is_scalable});
}

static bool can_cast(opcode_t opcode, LLVMTypeRef from, LLVMTypeRef to)
{
    if (shaped(element_of(from), shape_of(to)) != from)
        return false;
    if (opcode == OP_ZEXT || opcode == OP_SEXT)
        return class_of(from) == CLASS_INTEGER && class_of(to) == CLASS_INTEGER &&
               bits_of(from) < bits_of(to);
    if (opcode == OP_UITOFP || opcode == OP_SITOFP)
        return class_of(from) == CLASS_INTEGER && class_of(to) == CLASS_FLOAT;
    return (opcode == OP_FPTOUI || opcode == OP_FPTOSI) && class_of(from) == CLASS_FLOAT &&
           class_of(to) == CLASS_INTEGER;
}

/* The types decide the opcode, but for its sign. */
static LLVMValueRef build_cast(const step_t *step)
{
    LLVMTypeRef from = step_operand_type(step, 0);
    LLVMValueRef value = step_operand(step, 0, from);
    LLVMTypeRef to = step->type;
    if (!step->model || from == to)
        to = step->opcode == OP_BITCAST
                 ? regrouped(from)
                 : sensible(random_element(CLASS_OTHER, false), shape_of(from));
    return can_cast(step->opcode, from, to)
               ? llvm.BuildCast(builder, vocabulary.opcodes[step->opcode], value, to, "")
               : convert(value, to);
}

static LLVMValueRef build_freeze(const step_t *step)
{
    return llvm.BuildFreeze(builder, step_operand(step, 0, step->type), "");
}

static LLVMTypeRef as_vector(LLVMTypeRef type)
{
    while (!shape_of(type).lanes)
        type = sensible(type, random_shape());
    return type;
}

static LLVMValueRef lane_of(const step_t *step, unsigned index, LLVMTypeRef vector)
{
    LLVMValueRef original = step_follows(step) ? step_original(step, index) : NULL;
    unsigned lanes = shape_of(vector).lanes;
    if (original && llvm.IsAConstantInt(original) && bits_of(llvm.TypeOf(original)) <= 64)
        return small_constant(32, llvm.ConstIntGetZExtValue(original) % lanes);
    if (original || percent(25))
        return step_operand(step, index, random_element(CLASS_INTEGER, percent(90)));
    return small_constant(32, below(lanes));
}

static LLVMValueRef build_extract_element(const step_t *step)
{
    LLVMTypeRef type = as_vector(step_operand_type(step, 0));
    LLVMValueRef vector = step_operand(step, 0, type);
    return llvm.BuildExtractElement(builder, vector, lane_of(step, 1, type), "");
}

static LLVMValueRef build_insert_element(const step_t *step)
{
    LLVMTypeRef type = as_vector(step->type);
    LLVMValueRef vector = step_operand(step, 0, type);
    LLVMValueRef element = step_operand(step, 1, element_of(type));
    return llvm.BuildInsertElement(builder, vector, element, lane_of(step, 2, type), "");
}

static LLVMValueRef mask_like(LLVMValueRef model, unsigned lanes, unsigned source_lanes)
{
    unsigned old_lanes = llvm.GetNumMaskElements(model);
    unsigned old_source = shape_of(llvm.TypeOf(llvm.GetOperand(model, 0))).lanes;
    LLVMValueRef *mask = calloc(lanes, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < lanes; i++) {
        int old = llvm.GetMaskValue(model, i % old_lanes);
        unsigned lane =
            (unsigned)old / old_source * source_lanes + (unsigned)old % old_source % source_lanes;
        mask[i] = old < 0 ? llvm.GetPoison(integer_type(32)) : small_constant(32, lane);
    }
    return llvm.ConstVector(mask, lanes);
}

static LLVMValueRef build_shuffle(const step_t *step)
{
    LLVMTypeRef type = as_vector(step_operand_type(step, 0));
    shape_t source = shape_of(type);
    LLVMValueRef left = step_operand(step, 0, type);
    LLVMValueRef right = step_operand(step, 1, type);
    unsigned lanes = shape_of(step->type).lanes;
    if (!lanes || (!step->model && percent(35)))
        lanes = shape_of(as_vector(element_of(type))).lanes;
    LLVMValueRef mask = source.is_scalable   ? llvm.ConstNull(shaped(integer_type(32), source))
                        : step_follows(step) ? mask_like(step->model, lanes, source.lanes)
                                             : random_mask(lanes, source.lanes);
    return llvm.BuildShuffleVector(builder, left, right, mask, "");
}

static LLVMValueRef build_member_operation(const step_t *step)
{
    LLVMValueRef original = step_follows(step) ? step_original(step, 0) : NULL;
    LLVMTypeRef members[] = {step->type,
                             shaped(random_element(CLASS_OTHER, true), shape_of(step->type))};
    LLVMTypeRef type = original ? retype(&step->copy->retyping, llvm.TypeOf(original))
                                : llvm.StructTypeInContext(context, members, 2, false);
    unsigned index = original ? *llvm.GetIndices(step->model) : 0;
    LLVMValueRef whole = step_operand(step, 0, type);
    if (step->opcode == OP_EXTRACTVALUE)
        return llvm.BuildExtractValue(builder, whole, index, "");
    LLVMTypeRef member = kind_of(type) == KIND_ARRAY ? llvm.GetElementType(type)
                                                     : llvm.StructGetTypeAtIndex(type, index);
    return llvm.BuildInsertValue(builder, whole, step_operand(step, 1, member), index, "");
}

values_t plain_calls;

static size_t rarity_of(LLVMValueRef call)
{
    return intrinsic_name(intrinsic_of(call)).size + 4UL * llvm.GetNumArgOperands(call);
}

/* The intrinsics that most code uses have short names and few operands, and get more turns. */
static LLVMValueRef random_intrinsic_call(void)
{
    LLVMValueRef chosen = NULL;
    for (unsigned looks = plain_calls.count ? 1 + below(4) : 0; looks > 0; looks--) {
        LLVMValueRef call = plain_calls.items[below(plain_calls.count)];
        chosen = !chosen || rarity_of(call) < rarity_of(chosen) ? call : chosen;
    }
    return chosen;
}

static LLVMValueRef build_call(const step_t *step)
{
    bool follows = step->model && llvm.IsACallInst(step->model);
    if (follows && intrinsic_of(step->model))
        return build_intrinsic(step, step->model);
    LLVMValueRef example = follows || percent(12) ? NULL : random_intrinsic_call();
    if (example)
        return build_intrinsic(step, example);
    unsigned count =
        follows ? llvm.GetNumArgOperands(step->model) : below(percent(85) ? 4 : ARGUMENTS_MAX);
    count = count < ARGUMENTS_MAX ? count : ARGUMENTS_MAX;
    LLVMTypeRef types[ARGUMENTS_MAX];
    LLVMValueRef arguments[ARGUMENTS_MAX];
    for (unsigned i = 0; i < count; i++) {
        types[i] = step_operand_type(step, i);
        arguments[i] = step_operand(step, i, types[i]);
    }
    bool is_variadic = count && percent(10);
    bool is_void = follows ? kind_of(llvm.TypeOf(step->model)) == KIND_VOID : percent(20);
    LLVMTypeRef type = llvm.FunctionType(is_void ? llvm.VoidTypeInContext(context) : step->type,
                                         types, is_variadic ? 1 : count, is_variadic);
    LLVMValueRef callee = percent(10) ? draft_input(pointer_type()) : draft_callee(type);
    LLVMValueRef call = llvm.BuildCall2(builder, type, callee, arguments, count, "");
    unsigned convention = is_variadic ? vocabulary.c_convention : random_convention();
    llvm.SetInstructionCallConv(call, convention);
    if (llvm.IsAFunction(callee))
        llvm.SetFunctionCallConv(callee, convention);
    llvm.SetTailCall(call, percent(30));
    return call;
}

/* --- The table of operations --- */

static const struct operation {
    opcode_t opcode;
    unsigned weight;
    LLVMValueRef (*build)(const step_t *step);
} operations[] = {
    {OP_ADD, 4, build_arithmetic},
    {OP_SUB, 4, build_arithmetic},
    {OP_MUL, 4, build_arithmetic},
    {OP_UDIV, 3, build_division},
    {OP_SDIV, 3, build_division},
    {OP_UREM, 3, build_division},
    {OP_SREM, 3, build_division},
    {OP_SHL, 4, build_arithmetic},
    {OP_LSHR, 4, build_arithmetic},
    {OP_ASHR, 4, build_arithmetic},
    {OP_AND, 4, build_arithmetic},
    {OP_OR, 4, build_arithmetic},
    {OP_XOR, 4, build_arithmetic},
    {OP_FNEG, 2, build_float},
    {OP_FADD, 2, build_float},
    {OP_FSUB, 2, build_float},
    {OP_FMUL, 2, build_float},
    {OP_FDIV, 2, build_float},
    {OP_FREM, 1, build_float},
    {OP_ICMP, 6, build_comparison},
    {OP_FCMP, 3, build_comparison},
    {OP_SELECT, 9, build_select},
    {OP_TRUNC, 2, build_cast},
    {OP_ZEXT, 3, build_cast},
    {OP_SEXT, 3, build_cast},
    {OP_FPTOUI, 1, build_cast},
    {OP_FPTOSI, 1, build_cast},
    {OP_UITOFP, 1, build_cast},
    {OP_SITOFP, 1, build_cast},
    {OP_FPTRUNC, 1, build_cast},
    {OP_FPEXT, 1, build_cast},
    {OP_PTRTOINT, 1, build_cast},
    {OP_INTTOPTR, 1, build_cast},
    {OP_BITCAST, 9, build_cast},
    {OP_FREEZE, 2, build_freeze},
    {OP_EXTRACTELEMENT, 5, build_extract_element},
    {OP_INSERTELEMENT, 5, build_insert_element},
    {OP_SHUFFLEVECTOR, 9, build_shuffle},
    {OP_EXTRACTVALUE, 1, build_member_operation},
    {OP_INSERTVALUE, 1, build_member_operation},
    {OP_CALL, 24, build_call},
    {OP_LOAD, 4, build_memory_operation},
    {OP_STORE, 4, build_memory_operation},
    {OP_ALLOCA, 1, build_memory_operation},
    {OP_GEP, 3, build_memory_operation},
    {OP_ATOMICRMW, 4, build_memory_operation},
    {OP_CMPXCHG, 1, build_memory_operation},
    {OP_FENCE, 1, build_memory_operation},
    {OP_VA_ARG, 1, build_memory_operation},
};

static const struct operation *operation_of(opcode_t opcode)
{
    for (unsigned i = 0; i < COUNT_OF(operations); i++) {
        if (operations[i].opcode == opcode)
            return &operations[i];
    }
    return NULL;
}

opcode_t random_opcode(void)
{
    opcode_t chosen = OP_ADD;
    for (unsigned i = 0, total = 0; i < COUNT_OF(operations); i++) {
        total += operations[i].weight;
        if (below(total) < operations[i].weight)
            chosen = operations[i].opcode;
    }
    return chosen;
}

opcode_t related_opcode(opcode_t opcode)
{
    const struct operation *old = operation_of(opcode);
    for (;;) {
        const struct operation *other = &ONE_OF(operations);
        if (!old || other->build == old->build)
            return other->opcode;
    }
}

/* The C API of older releases sets few flags, so they are copied from these. Each LLVM takes those
 * that it can parse. */
static const char *const flagged[] = {
    "add nsw i8 %i, %i",
    "add nuw i8 %i, %i",
    "add nuw nsw i8 %i, %i",
    "udiv exact i8 %i, %i",
    "or disjoint i8 %i, %i",
    "zext nneg i8 %i to i9",
    "trunc nuw i8 %i to i1",
    "trunc nsw i8 %i to i1",
    "icmp samesign eq i8 %i, %i",
    "fadd fast float %f, %f",
    "fadd fast float %f, %f",
    "fadd nnan float %f, %f",
    "fadd nnan ninf nsz float %f, %f",
    "fadd reassoc contract float %f, %f",
    "fadd afn arcp float %f, %f",
};
static LLVMValueRef flag_sources[COUNT_OF(flagged)];

void operations_init(void)
{
    for (unsigned i = 0; i < COUNT_OF(flagged); i++)
        flag_sources[i] = parse_instruction(flagged[i]);
}

LLVMValueRef build_operation(const step_t *step)
{
    const struct operation *operation = operation_of(step->opcode);
    LLVMValueRef result = operation ? operation->build(step) : NULL;
    if (!result || !llvm.IsAInstruction(result) || llvm.GetFirstUse(result))
        return result;
    /* An instruction takes only the flags that it can have. */
    bool follows = step_follows(step) && opcode_of(result) == step->opcode;
    LLVMValueRef flag_source = follows ? step->model : percent(60) ? ONE_OF(flag_sources) : NULL;
    if (flag_source && can_use(CG_GROWN_FLAGS))
        llvm.copy_flags(result, flag_source, true);
    return result;
}
